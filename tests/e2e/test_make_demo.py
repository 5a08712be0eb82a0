"""What `make demo` runs once the program is built."""

import re
import subprocess
import sys
from pathlib import Path

DEMO = Path(__file__).resolve().parents[1] / "lab/demo.py"


def lab_variables(lab):
    return {"ROLLTOP_LAB": lab.root, "LAB_TOOLS": lab.kubectl_path.parents[1]}


def run_demo(rolltop, env):
    done = subprocess.run(
        [sys.executable, DEMO, rolltop.path],
        env=rolltop.environment(env),
        input="",
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_without_a_terminal_it_prints_status(lab, rolltop):
    out = run_demo(rolltop, lab_variables(lab)).stdout
    for name, state in (
        ("cart-persistence-service", "Healthy"),
        ("search-query-federation", "Progressing"),
        ("checkout-session-api", "Failing"),
    ):
        assert re.search(rf"{name}\s+{state}", out), out
    assert (
        re.search(r"job/storefront-migrate\s+Succeeded", out) and "release/storefront (Helm" in out
    )


def test_in_a_terminal_it_opens_the_screen_and_cleans_up(lab, rolltop):
    screen = rolltop.terminal(sys.executable, DEMO, rolltop.path, env=lab_variables(lab))
    (namespace,) = set(re.findall(r"shop-[0-9a-f]{4}\b", screen.wait_for("checkout", "Failing")))
    screen.keys("q")
    assert screen.wait_exit() == 0
    left = lab.call("GET", f"/api/v1/namespaces/{namespace}")
    assert left.get("code") == 404 or left["status"]["phase"] == "Terminating"


def test_without_the_lab_it_plays_the_recording(rolltop, tmp_path):
    done = run_demo(rolltop, {"PATH": tmp_path})
    assert "install micromamba" in done.stderr
    assert done.stdout == rolltop("demo").out
