"""Recording, replaying, and reading what kubectl saved."""

import gzip
import json
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import wait_until

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
FORMAT_1 = FIXTURES / "format-1.rolltop"


def workloads(rolltop, *args, **more):
    return rolltop("status", "-o", "json", *args, **more).json["workloads"]


def test_a_recording_replays_what_was_seen_and_holds_no_secret(ns, lab, rolltop, tmp_path):
    path = tmp_path / "incident.rolltop"
    secrets = ["hunter2-first", "hunter2-second", "hunter2-flag", "hunter2-url", "hunter2-applied"]
    container = {
        "env": [{"name": "MODE", "value": secrets[0]}, {"name": "SAME", "value": "kept"}],
        "args": ["--password", secrets[2], f"--db=postgres://me:{secrets[3]}@db/shop"],
    }
    ns.deployment(replicas=4, container=container)
    applied = f"kubectl.kubernetes.io/last-applied-configuration={secrets[4]}"
    ns.kubectl("annotate", "deploy/web", applied)
    recorder = rolltop.spawn("record", path)
    recorder.wait_for("Recording")
    ns.kubectl("set", "env", "deploy/web", f"MODE={secrets[1]}")
    ns.kubectl("annotate", "deploy/web", f"kubernetes.io/change-cause=set env MODE={secrets[1]}")
    ns.rolled_out()
    ns.set_image("web", "v2-crash")
    wait_until(
        lambda: "DATABASE_URL is not set" in path.read_text(), "the log line in the recording"
    )
    recorder.signal(signal.SIGINT)
    recorder.wait()

    text = path.read_text()
    assert not [s for s in [*secrets, "last-applied", lab.token("operator")] if s in text]
    offline = {"env": {"KUBECONFIG": None}}
    (end,) = workloads(rolltop, "--from", path, **offline)
    assert (end["state"], end["revision"], end["stableRevision"]) == ("failing", 3, 2)
    assert "DATABASE_URL is not set" in end["causes"][0]["message"]
    (start,) = workloads(rolltop, "--from", path, "--at", "0s", **offline)
    assert (start["state"], start["revision"]) == ("healthy", 1)
    diff = rolltop("diff", "web", "1", "2", "--from", path).out
    assert "env MODE" in diff and "SAME" not in diff
    assert "read-only" in rolltop("abort", "web", "--from", path, code=1).err
    assert "never overwrites" in rolltop("record", path, code=2).err
    assert path.read_text() == text


def test_polling_records_only_what_changed(ns, rolltop, gateway, tmp_path):
    ns.deployment()
    rolltop("record", "r", "--poll-interval=100ms", "--duration=2s")
    assert len(gateway.requests("/deployments")) > 2
    entries = [json.loads(line) for line in (tmp_path / "r").read_text().splitlines()[1:]]
    puts = [e["resource"] for e in entries if e["entry"] == "put"]
    assert (puts.count("deployments"), puts.count("pods")) == (1, 2)


def test_nodes_are_recorded_where_they_may_be_read(ns, rolltop, tmp_path):
    ns.deployment()
    rolltop("record", "all", "--duration=1s")
    assert '"name":"node-1"' in (tmp_path / "all").read_text()
    viewer = {"KUBECONFIG": ns.bind("viewer")}
    assert rolltop("record", "some", "--duration=1s", env=viewer).err == ""
    assert '"name":"node-1"' not in (tmp_path / "some").read_text()
    assert rolltop("status", "--from", "some").err == ""
    shown = rolltop.screen("--record", "more", env=viewer).wait_for("web", "Healthy", "live")
    assert "nodes" not in "".join(shown.splitlines()[:3])


def test_a_full_disk_leaves_a_file_that_opens(ns, rolltop, tmp_path):
    ns.deployment()
    command = ["sh", "-c", 'ulimit -f 4; exec "$0" record full', rolltop.path]
    done = subprocess.run(command, env=rolltop.environment(), cwd=tmp_path, capture_output=True)
    assert done.returncode == 1
    assert b"the recording stopped" in done.stderr
    assert "cut short" in rolltop("status", "--from", "full").err


def test_a_disk_that_is_full_at_the_last_write(ns, rolltop, tmp_path):
    recorder = rolltop.spawn("record", "last")
    recorder.wait_for("Recording")
    size = (tmp_path / "last").stat().st_size
    resource.prlimit(recorder.child.pid, resource.RLIMIT_FSIZE, (size, size))
    recorder.signal()
    assert "the recording stopped: last: File too large" in recorder.wait(1).err


def test_a_screen_whose_recording_failed_says_so_at_its_end(ns, rolltop):
    ns.deployment()
    script = '(ulimit -f 4; exec "$0" --record full); echo "exit $?"; read -r _'
    screen = rolltop.terminal("sh", "-c", script, rolltop.path)
    screen.wait_for("Healthy", "the recording stopped")
    screen.keys("q")
    screen.wait_for("rolltop: the recording stopped", "exit 1")


def test_a_hangup_ends_a_recording_except_under_nohup(ns, rolltop, tmp_path):
    plain = rolltop.spawn("record", "plain")
    plain.wait_for("Recording")
    plain.signal(signal.SIGHUP)
    assert "Stopped by SIGHUP" in plain.wait().out

    kept = rolltop.spawn("record", "kept", through=["nohup"])
    kept.wait_for("Recording")
    kept.signal(signal.SIGHUP)
    ns.deployment("later", replicas=0)
    wait_until(lambda: '"name":"later"' in (tmp_path / "kept").read_text(), "the later change")
    kept.signal()
    assert "Stopped by SIGTERM" in kept.wait().out


def shell(redirections):
    return ["sh", "-c", f'exec "$0" "$@" {redirections}']


@pytest.mark.parametrize("closed", ["<&- >&- 2>&-", "<&- >&-", ">&- 2>&-", ">&-"])
def test_closed_descriptors_do_not_lead_into_the_file(ns, rolltop, closed):
    ns.deployment(replicas=0)
    rolltop.spawn("record", "r", "--duration=100ms", through=shell(closed)).wait()
    assert rolltop("status", "web", "--from", "r").err == ""


def test_output_that_is_lost_fails_unless_its_reader_left(ns, rolltop):
    ns.deployment(replicas=1)
    for command in ["status"], ["scale", "web", "--replicas=2", "--dry-run"]:
        full = rolltop.spawn(*command, through=shell(">/dev/full")).wait(1)
        assert re.search("cannot be written: .*(No space left|disk full)", full.err)
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([rolltop.path, *command], env=rolltop.environment(), stdout=writer)
        os.close(writer)
        assert done.returncode == 0


def test_format_1_opens_for_good(rolltop):
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    for moment, wanted in expected.items():
        (found,) = workloads(rolltop, "--from", FORMAT_1, "--at", moment)
        found["causes"] = [c["code"] for c in found["causes"]]
        assert {key: found[key] for key in wanted} == wanted, moment


def test_a_gap_is_not_played_as_healthy(rolltop, tmp_path):
    text = FORMAT_1.read_text()
    entries = [json.loads(line) for line in text.splitlines()[1:]]
    kept = [entry for entry in entries if entry["at"] < entries[0]["at"] + 500]
    lines = [*kept, {"at": kept[-1]["at"] + 120_000, "entry": "tick"}]
    (tmp_path / "gap").write_text("\n".join([text.splitlines()[0], *map(json.dumps, lines)]))
    assert workloads(rolltop, "--from", "gap", "--at=5s")[0]["state"] == "healthy"
    asleep = rolltop("status", "--from", "gap", "--at=90s", "-o", "json")
    assert asleep.json["workloads"][0]["state"] == "unknown"
    assert "out of date: the recording has a gap" in asleep.err
    shown = rolltop.screen("--from", "gap", "--at=90s").wait_for("1 stale", "has a gap")
    assert "healthy" not in shown.lower()


def test_damaged_and_newer_recordings(rolltop):
    lines = FORMAT_1.read_text().splitlines(keepends=True)

    def run(text, code, *args):
        return rolltop("status", "--from", "-", *args, stdin=text, code=code)

    whole = run("".join(lines[:-1]), 0)
    cut = run("".join(lines)[:-9], 0)
    assert (cut.out, whole.err) == (whole.out, "")
    assert f"cut short in line {len(lines)}" in cut.err
    assert ":4: this line is not JSON" in run("".join([*lines[:3], "{oops\n", *lines[3:]]), 2).err
    assert run("".join(["Here:\n```\n", *lines[:-1], "```\n"]), 0) == whole
    broken = ["```\n", *lines[:3], "{oops\n", *lines[3:], "```"]
    assert ":5: this line is not JSON" in run("".join(broken), 2).err
    later = run("".join(lines[:-1]) + '{"at":1,"entry":"later"}\n', 0)
    assert later.out == whole.out and "skipped 1 line" in later.err
    assert "format 2" in run("".join(lines).replace('"version":1', '"version":2', 1), 2).err
    assert "outside the recording" in run("".join(lines), 2, "--at=3h").err
    assert "is not a time" in run("".join(lines), 2, "--at=noon").err


@pytest.fixture
def saved(ns):
    ns.deployment(replicas=4)
    ns.set_image("web", "v2-missing")
    ns.wait_state("web", "failing")
    return ns.get("deploy,rs,pods")


def test_a_saved_list_in_every_form(ns, rolltop, saved):
    def essence(stdin):
        (found,) = workloads(rolltop, "--from", "-", stdin=stdin)
        return (
            found["state"],
            found["stableRevision"],
            len(found["pods"]),
            len(found["replicaSets"]),
        )

    pretty = json.dumps(saved, indent=2)
    yaml = ns.kubectl("get", "deploy,rs,pods", "-o", "yaml")
    forms = [
        pretty,
        yaml,
        "\ufeff" + yaml.replace("\n", "\r\n"),
        pretty.encode("utf-16"),
        f"// saved at noon\n{pretty}",
        f"It is stuck: see\n```json\n$ kubectl get -o json\n{pretty}\n```\nThanks!",
        "".join(
            f"$ kubectl get {what} -o yaml\n" + ns.kubectl("get", what, "-o", "yaml")
            for what in ("deploy", "rs", "pods")
        ),
        "and\n".join(
            f"```yaml\n{ns.kubectl('get', what, '-o', 'yaml')}```\n"
            for what in ("deploy", "rs,pods")
        ),
        "Warning: v1 is deprecated\n" + pretty,
        *(
            "".join(ns.kubectl("get", what, "-o", form) for what in ("deploy", "rs", "pods"))
            for form in ("json", "yaml")
        ),
        *(
            ns.kubectl("cluster-info", "dump", f"--namespaces={ns.name}", "-o", form)
            for form in ("json", "yaml")
        ),
        "\n".join(json.dumps(item) for item in reversed(saved["items"])),
        "---\n".join(
            ns.kubectl("get", what, "-o", "yaml") for what in ("pods", "rs", "deploy/web")
        ),
    ]
    assert [essence(form) for form in forms] == [("failing", 1, 5, 2)] * len(forms)
    assert "standard input:" in rolltop("status", "--from", "-", stdin=pretty[:900], code=2).err


def test_a_compressed_file_says_how_to_open_it(rolltop):
    packed = gzip.compress(FORMAT_1.read_bytes())
    assert "`gzip -dc`" in rolltop("status", "--from", "-", stdin=packed, code=2).err


def test_what_a_saved_list_lacks_is_unknown(ns, rolltop):
    ns.deployment()
    ns.deployment("api")
    some = ns.get("deploy")["items"] + ns.get("rs,pods", "-l", "app=api")["items"]
    api, web = workloads(rolltop, "--from", "-", stdin=json.dumps({"kind": "List", "items": some}))
    assert (api["state"], len(api["pods"])) == ("healthy", 2)
    assert (web["state"], web["pods"], web["replicaSets"]) == ("unknown", None, None)


@pytest.mark.parametrize(
    "text, words",
    [
        ("", "is empty"),
        ("NAME READY\nweb 1/1\n", "this is a table"),
        ("deployment.apps/web\n", "not a Kubernetes object"),
        ('{"kind":"Deployment"}', "metadata.name"),
        ("kind: deployment\nmetadata: {name: web}", 'kind "deployment"'),
        ("kind: Deployment.\nmetadata: {name: web}", 'kind "Deployment."'),
    ],
)
def test_a_file_that_holds_no_objects(rolltop, text, words):
    assert words in rolltop("status", "--from", "-", stdin=text, code=2).err
    assert "nowhere" in rolltop("status", "--from", "nowhere", code=2).err
