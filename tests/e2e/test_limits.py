"""The documented limits, with 2 GB of address space. AddressSanitizer cannot run in that."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MIB = 1 << 20
WORKLOAD = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "last"}}


@pytest.fixture
def capped(rolltop):
    def run(*args, feed="true", cap=2_000_000, code=0):
        script = f'{feed} | (ulimit -v {cap}; exec "$0" "$@")'
        done = subprocess.run(
            ["sh", "-c", script, ROOT / "build/rolltop", *args],
            env=rolltop.environment(),
            cwd=rolltop.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    return run


def test_endless_input_names_the_limit(capped):
    said = capped("status", "--from", "-", feed="yes", code=2)
    assert "standard input: larger than the limit of 325 MiB, which is a sixth of" in said
    said = capped("status", "--from", "-", feed=f"yes | head -c {256 * MIB + 1}", code=2)
    assert "larger than the limit of 256 MiB" in said


@pytest.mark.parametrize(
    "start, comma, end", [('{"items":[', ",", "]}"), ("items:\n- ", "\n- ", "")]
)
def test_a_list_at_the_limit_opens(capped, tmp_path, start, comma, end):
    """As one tree, it would take over 2 GB."""
    fields = {f"f:field-{number}": {"f:name": {}} for number in range(300)}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "managedFields": fields}}
    item = json.dumps(pod, separators=(",", ":")) + comma
    path = tmp_path / "large"
    path.write_text(start + item * (256 * MIB // len(item) - 1) + json.dumps(WORKLOAD) + end)
    assert "deploy/last" in capped("status", "--from", path)
    path.unlink()


def test_a_file_of_tiny_values_names_its_limit(capped):
    feed = f"(echo [; yes '{{}},' | head -n {50 * MIB}; echo '{{}}]')"
    assert "limit of 500000 objects" in capped("status", "--from", "-", feed=feed, code=2)
    feed = f"""(echo '{{"a":['; yes 0, | head -n {50 * MIB}; echo '0]}}')"""
    assert "limit of 1000000 values" in capped("status", "--from", "-", feed=feed, code=2)


def test_running_out_of_memory_is_said(capped):
    feed = """(echo '{"a":['; yes '{"b":"c"},' | head -n 300000; echo '0]}')"""
    said = capped("status", "--from", "-", feed=feed, cap=80_000, code=2)
    assert "rolltop: out of memory" in said


def test_the_screen_gives_the_terminal_back_when_memory_runs_out(rolltop, gateway):
    pods = ",".join(f'{{"metadata":{{"name":"p{n}"}}}}' for n in range(900_000))
    gateway.reply("/pods", 200, f'{{"items":[{pods}]}}'.encode())
    script = 'echo before; (ulimit -v 250000; exec "$0"); echo "exit $?"; read -r _'
    shell = rolltop.terminal("sh", "-c", script, ROOT / "build/rolltop")
    shell.wait_for("before", "rolltop: out of memory", "exit 2")


def test_a_list_of_too_many_objects_names_its_limit(gateway, capped):
    items = ",".join(f'{{"metadata":{{"name":"d{n}"}}}}' for n in range(1_000_001))
    gateway.reply("/deployments", 200, f'{{"items":[{items}]}}'.encode(), times=None)
    assert "the list passes the limit of 1000000 objects" in capped("status", code=1)


def test_a_manifest_may_be_as_large_as_any_file(ns, capped):
    update = ["rolling-update", "web", "-f", "-"]
    assert "limit of 256 MiB" in capped(*update, feed="yes", code=2)
    feed = f"(echo 'Warning: old'; yes '# note' | head -n {4 * MIB}; echo '[kind: a, kind: b]')"
    assert "ReplicationController" in capped(*update, feed=feed, code=2)
