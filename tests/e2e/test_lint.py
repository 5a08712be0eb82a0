"""The checks behind `make lint` refuse what they are meant to, on a tree of a few files."""

import subprocess
from pathlib import Path

import pytest

MAKE = Path(__file__).resolve().parents[2] / ".make"
SOUND = {
    "core/base/low.h": "int low(const char *text);\n",
    "core/base/low.c": "#include <string.h>\nint low(const char *text) { return strlen(text); }\n",
    "core/kinds/kind.h": "int kind(void);\n",
    "core/kinds/kind.c": '#include "core/base/low.h"\nint kind(void) { return low("x"); }\n',
    "api/http/http.h": "",
    "tui/main.c": '#include "core/kinds/kind.h"\nint main(void) { return kind(); }\n',
}


def check(tool: str, tree: Path, extra: dict[str, str]) -> tuple[int, str]:
    files = SOUND | extra
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    objects = []
    for source in (name for name in files if name.endswith(".c")):
        objects.append(f"obj/{source[:-1]}o")
        (tree / objects[-1]).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cc", "-I.", "-c", source, "-o", objects[-1]], cwd=tree, check=True)
    core = [name for name in objects if name.startswith("obj/core/")]
    args = ["obj", *objects] if tool == "layers" else core
    done = subprocess.run([str(MAKE / tool), *args], cwd=tree, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize("tool", ["layers", "purity"])
def test_a_sound_tree_passes(tmp_path, tool):
    assert check(tool, tmp_path, {}) == (0, "")


@pytest.mark.parametrize(
    "name, text, words",
    [
        ("core/store/a.h", '#include "core/kinds/kind.h"\n', "core/kinds comes after core/store"),
        ("core/store/a.h", "#include <core/kinds/kind.h>\n", "core/kinds comes after core/store"),
        ("api/login/a.h", '#include "api/http/http.h"\n', "api/http comes after api/login"),
        ("core/store/a.h", '#include "core/base/../kinds/kind.h"\n', "relative path"),
        ("core/store/a.c", "int kind(void);\nint a(void) { return kind(); }\n", "uses kind"),
        ("core/misc/a.h", "", "its folder is not in"),
        ("tui/screen/a.h", "#include <curses.h>\n", "only tui/term"),
        ("api/http/a.c", "int curl_easy_setopt(int);\n", "with CURL_SET"),
    ],
)
def test_the_order_of_the_folders_is_held(tmp_path, name, text, words):
    code, complaint = check("layers", tmp_path, {name: text})
    assert code == 1
    assert complaint.startswith(name) and words in complaint


@pytest.mark.parametrize("call", ["getpid", "rand", "yaml_parser_set_input_file", "curl_url"])
def test_core_may_call_only_what_is_listed(tmp_path, call):
    source = f"int {call}(void);\nint a(void) {{ return {call}(); }}\n"
    code, complaint = check("purity", tmp_path, {"core/store/a.c": source})
    assert code == 1
    assert f"a.o: {call} is not in" in complaint
