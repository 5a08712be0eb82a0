"""Installing from a fresh clone, the Debian package, and the manual page."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INSTALLED = {
    "bin/rolltop",
    "bin/kubectl-rolltop",
    "bin/kubectl_complete-rolltop",
    "share/man/man1/rolltop.1",
    "share/bash-completion/completions/rolltop",
    "share/zsh/site-functions/_rolltop",
    "share/fish/vendor_completions.d/rolltop.fish",
    "share/rolltop/k9s-plugin.yaml",
}


def run(*command, **more):
    more.setdefault("env", {"PATH": os.environ["PATH"], "LC_ALL": "C"})
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def clone(folder):
    """What a clone would hold, were the tracked files committed as they stand."""
    for name in run("git", "-c", "safe.directory=*", "ls-files", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def does_the_main_job(ns, rolltop, prefix):
    rolltop.path = prefix / "bin/rolltop"
    ns.set_image("web", "v2-crash")
    screen = rolltop.screen("--theme=gruvbox")
    screen.wait_for("Failing", "DATABASE_URL is not set")
    screen.keys("a")
    screen.wait_for("stable revision", "confirm")
    screen.keys("y")
    screen.wait_for("Healthy")
    assert ns.image() == "shop/web:v1"
    assert "deploy/checkout" in rolltop("demo").out

    env = rolltop.environment({"PATH": prefix / "bin"})
    kubectl = ns.lab.kubectl_path
    assert "deploy/web" in run(kubectl, "rolltop", "status", env=env).stdout
    offers = run(kubectl, "__complete", "rolltop", "abort", "dep", env=env).stdout
    assert offers.splitlines() == ["deploy/web", ":4"]


def test_an_install_and_a_package_work_with_the_checkout_gone(ns, rolltop, tmp_path):
    """One test, so that one build serves. It uses clang, as the other tests' builds use cc."""
    source, stage, spare = tmp_path / "source", tmp_path / "a stage", tmp_path / "spare"
    clone(source)
    make = ["make", "-j2", "-C", source, "CC=clang", "CFLAGS=-O1 -Werror", "PREFIX=/opt/rolltop"]
    make.append("LDFLAGS=-Wl,--build-id=0xc0ffee00")
    run(*make, "install", f"DESTDIR={stage}", umask=0o077)
    prefix = stage / "opt/rolltop"
    assert files_in(stage) == {f"opt/rolltop/{name}" for name in INSTALLED}
    assert all(path.stat().st_mode & 0o004 for path in stage.rglob("*"))
    elf = run("readelf", "-aW", "-p.comment", prefix / "bin/rolltop").stdout
    for mark in ("clang", "c0ffee00", "PIE", "GNU_RELRO", "NOW", "__stack_chk_fail", "printf_chk"):
        assert mark in elf

    run(*make, "install", f"DESTDIR={spare}")
    (spare / "opt/rolltop/bin/other").touch()
    run(*make, "uninstall", f"DESTDIR={spare}")
    assert files_in(spare) == {"opt/rolltop/bin/other"}

    for _ in range(2):  # what the first leaves in build/ must not trip the next
        run(*make, "deb")
    (package,) = (source / "build").glob("rolltop_*.deb")
    depends = run("dpkg-deb", "-f", package, "Depends").stdout
    for library in ("libc6", "libcurl", "libcjson", "libev", "libncursesw", "libyaml"):
        assert library in depends
    version = run("dpkg-deb", "-f", package, "Version").stdout
    assert rolltop("version").out == f"rolltop {version}"
    listing = run("dpkg-deb", "-c", package).stdout
    assert all(" root/root " in line for line in listing.splitlines())
    for name in ("doc/rolltop/copyright", "man1/rolltop.1.gz", "zsh/vendor-completions/_rolltop"):
        assert name in listing
    run("dpkg-deb", "-x", package, tmp_path / "unpacked")

    shutil.rmtree(source)
    ns.deployment(replicas=4)
    does_the_main_job(ns, rolltop, prefix)
    does_the_main_job(ns, rolltop, tmp_path / "unpacked/usr")


def squeezed(text):
    return re.sub(r"[\s.]+", "", text).lower()


def test_the_manual_page_says_what_help_says(rolltop):
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rcR=1", ROOT / "docs/rolltop.1")
    assert page.stderr == ""
    commands = re.findall(r"^(\S+)\t", rolltop("__complete", "").out, re.M)
    assert "status" in commands
    flags = re.findall(r"^ +(?:-\w, )?--.*", rolltop("help").out, re.M)
    lines = flags + [
        line.removeprefix("Usage: rolltop")
        for command in commands
        for line in rolltop("help", command).out.splitlines()
        if line != "Flags:"
    ]
    assert [line for line in lines if squeezed(line) not in squeezed(page.stdout)] == []

    # And nothing that is gone.
    known = set(re.findall(r"--[\w-]+", " ".join(lines) + rolltop("help").out))
    assert set(re.findall(r"--[\w-]+", page.stdout)) <= known
    section = page.stdout.split("\nCOMMANDS\n")[1].split("\nOPTIONS\n")[0]
    assert re.findall(r"^ {7}([a-z][\w-]*)(?: |$)", section, re.M) == commands
