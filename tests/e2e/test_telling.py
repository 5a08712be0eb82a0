"""What rolltop hands to a person or a program: alerts, --on-change, the clipboard and Markdown."""

import json
import re

from harness import wait_until

NAME = "customer-notification-dispatcher-sms"
HOOK = 'env | grep ^ROLLTOP_ | sort >"$ROLLTOP_NAME.new" && mv "$ROLLTOP_NAME.new" "$ROLLTOP_NAME"'


def tap(screen, path):
    """From now on, every byte that the program sends to its terminal."""
    screen.tmux("pipe-pane", f"cat >{path}")
    wait_until(path.exists, "the pipe")
    return lambda: path.read_text(errors="replace")


def facts(path):
    wait_until(path.exists, f"the command to be run for {path.name}")
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


def test_each_ending_is_told_once_unless_that_is_turned_off(ns, rolltop, tmp_path):
    for name in ("calm", "broken-before", NAME, "web"):
        ns.deployment(name, replicas=1)
    ns.set_image("broken-before", "v2-missing")
    ns.wait_state("broken-before", "failing")
    settings = tmp_path / "quiet/rolltop/config.yaml"
    settings.parent.mkdir(parents=True)
    settings.write_text("notify: false\n")
    screen = rolltop.screen("--on-change", HOOK)
    quiet = rolltop.screen(
        "--on-change", "echo no route >&2; exit 7", env={"XDG_CONFIG_HOME": tmp_path / "quiet"}
    )
    for each in (screen, quiet):
        each.wait_for("1 failing", "3 healthy", "cannot pull")
    title = screen.variable("pane_title")
    sent, sent_quietly = tap(screen, tmp_path / "sent"), tap(quiet, tmp_path / "sent-quietly")

    ns.set_image(NAME, "v2-missing")
    ns.set_image("web", "v2")
    quiet.wait_for("The --on-change command exited with 7: no route")
    failed, complete = facts(tmp_path / NAME), facts(tmp_path / "web")
    assert failed["ROLLTOP_EVENT"] == "failed" and failed["ROLLTOP_CAUSE"] == "image-pull"
    assert failed["ROLLTOP_NAMESPACE"] == str(ns) and failed["ROLLTOP_REVISION"] == "2"
    assert complete["ROLLTOP_EVENT"] == "complete" and complete["ROLLTOP_IMAGE"].endswith(":v2")

    def alerts():
        return re.findall(r"\a\x1b\]9;rolltop: ([^\x1b]*)\x1b\\", sent())

    wait_until(lambda: len(alerts()) == 2 or "(1 of 2)" in "".join(alerts()), sent)
    assert sum(f"deploy/{NAME} has failed: " in alert for alert in alerts()) == 1
    assert screen.variable("pane_title").startswith("[2 in trouble] ")
    screen.keys("j")
    wait_until(lambda: screen.variable("pane_title") == title, "the old title")
    assert "\a" not in sent_quietly() and "\x1b]" not in sent_quietly()
    assert not (tmp_path / "calm").exists() and not (tmp_path / "broken-before").exists()


def test_an_abort_is_not_told_as_a_good_release(ns, rolltop, tmp_path):
    ns.deployment("web", replicas=1)
    ns.set_image("web", "v2-missing")
    screen = rolltop.screen("--on-change", HOOK)
    screen.wait_for("cannot pull")
    rolltop("abort", "web")
    assert facts(tmp_path / "web")["ROLLTOP_EVENT"] == "aborted"


def test_on_change_needs_the_live_screen(rolltop):
    assert "needs the live screen" in rolltop("--on-change", "true", code=2).err
    assert "needs a cluster" in rolltop("--on-change", "true", "--from", "x", code=2).err


def test_a_cut_name_is_copied_whole(ns, rolltop):
    ns.deployment(NAME, replicas=1)
    screen = rolltop.screen(size=(60, 24))
    screen.tmux("set", "-s", "set-clipboard", "on")
    screen.wait_for(re.compile("▸deploy/cust.*…-sms"))
    screen.keys("Y")
    wait_until(lambda: screen.tmux("list-buffers"), "a tmux buffer")
    assert screen.tmux("show-buffer") == f"deploy/{NAME}"


def test_markdown_tells_the_story(ns, rolltop):
    ns.deployment("calm", replicas=1)
    ns.deployment("web", replicas=1)
    ns.set_image("web", "v2-missing")
    ns.wait_state("web", "failing")
    text = rolltop("status", "-o", "markdown").out
    assert "Workloads: 1 failing, 1 healthy." in text and "deploy/calm" not in text
    assert "`deploy/web` is **failing**\n\n- Cause (image-pull): `1 of 1 new pod" in text
    assert re.search(
        r"- Changed since revision 1:\n  - `app: image \S+:v1 -> \S+:v2-missing`", text
    )
    assert re.search(r"```\n(\d{4}-.*\n)*.*ScalingReplicaSet.*\n(\d{4}-.*\n)*```\n", text)


def test_markdown_keeps_cluster_text_in_code(rolltop):
    hostile = "```\n::error::x ##[group] @here <img src=x> [a](http://b) `"
    condition = {"type": "ReplicaFailure", "status": "True", "message": hostile}
    deployment = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "prod", "uid": "1", "generation": 1},
        "spec": {"replicas": 1},
        "status": {"observedGeneration": 1, "conditions": [condition]},
    }
    text = rolltop("status", "-o", "markdown", "--from", "-", stdin=json.dumps(deployment)).out
    assert "@here" in text and "##[" not in text
    assert not re.search("@here|<img|::error", re.sub("`[^`\n]+`", "", text))
