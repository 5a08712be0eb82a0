"""Steering a real Deployment by key."""

import re

import pytest

from harness import wait_until


@pytest.fixture
def screen(ns, rolltop):
    ns.deployment("web", replicas=2)
    screen = rolltop.screen()
    screen.wait_for(re.compile("▸deploy/web +✓ Healthy"))
    return screen


def confirm(screen, *texts):
    screen.wait_for("y confirm", *texts)
    screen.keys("y")
    screen.wait_for("╰─ ✓")


def scale_to(screen, replicas):
    screen.keys("s")
    screen.wait_for("Replicas")
    screen.type(f"{replicas}\r")


def settle(screen):
    """Return once every key sent so far has been handled. Any dialog is cancelled."""
    screen.keys("Escape")
    screen.wait_gone("y confirm")
    screen.keys("?")
    screen.wait_for("KEYS")
    screen.keys("Escape")
    screen.wait_gone("KEYS")


def test_pause_and_resume(ns, screen):
    screen.keys("p")
    confirm(screen, "Pause deploy/web", re.compile(f"context +lab +namespace {ns}"))
    screen.wait_for("‖ Paused", "p resume")
    assert ns.read()["spec"]["paused"]
    screen.keys("p")
    confirm(screen, "Resume deploy/web")
    assert "paused" not in ns.read()["spec"]


def test_abort_passes_over_two_bad_releases(ns, screen):
    ns.set_image("web", "v2-missing")
    ns.set_image("web", "v3-missing")
    screen.wait_for(re.compile("Failing .*1 → 3"), "a aborts to revision 1")
    screen.keys("a")
    confirm(screen, "web:v3-missing → v1")
    assert ns.image() == "shop/web:v1"
    screen.wait_for(re.compile("Healthy .* v1"))


def test_rollback_to_a_picked_revision(ns, screen):
    ns.set_image("web", "v2", wait=True)
    ns.set_image("web", "v3", wait=True)
    screen.wait_for(re.compile("Healthy .* v3"))
    screen.keys("u")
    screen.wait_for("web:v3 → v2")
    screen.keys("Down")
    screen.wait_for("web:v3 → v1")
    screen.keys("Enter")
    confirm(screen, "web:v3 → v1")
    assert ns.image() == "shop/web:v1"


def test_scale_restart_and_set_image(ns, screen):
    scale_to(screen, 3)
    confirm(screen)
    assert ns.read()["spec"]["replicas"] == 3
    screen.keys("r")
    confirm(screen, "Restart deploy/web")
    annotations = ns.read()["spec"]["template"]["metadata"]["annotations"]
    assert "kubectl.kubernetes.io/restartedAt" in annotations
    screen.keys("i")
    screen.wait_for("Image  shop/web:v1")
    screen.type("\x17v7\r")
    confirm(screen, "from web:v1 to v7")
    assert ns.image() == "shop/web:v7"


def test_nothing_is_written_before_y(ns, screen):
    audit = ns.audit()
    screen.keys("r")
    screen.wait_for("y confirm")
    for key in "Enter", "Space", "Y", "Tab", "Enter":
        screen.keys(key)
    screen.paste("y")
    screen.wait_for("Pasted text", "y confirm")
    screen.type("yes\r")
    settle(screen)
    screen.paste("py\n")
    screen.type("ry\r")
    settle(screen)

    screen.keys("p")
    confirm(screen)
    assert len(wait_until(audit.writes, "the one confirmed write")) == 1
    assert "annotations" not in ns.read()["spec"]["template"]["metadata"]


def test_a_target_edited_under_the_dialog_is_not_written_to(ns, screen):
    ns.set_image("web", "v2-missing")
    screen.wait_for("a aborts to revision 1")
    screen.keys("a")
    screen.wait_for("y confirm", "v2-missing → v1")
    ns.set_image("web", "v3-missing")
    screen.keys("y")
    screen.wait_for("The target changed", "v3-missing → v1")
    assert ns.image() == "shop/web:v3-missing"
    confirm(screen)
    assert ns.image() == "shop/web:v1"


def test_a_target_replaced_under_the_dialog_is_not_written_to(ns, screen):
    screen.keys("p")
    screen.wait_for("y confirm")
    ns.kubectl("delete", "deploy/web")
    ns.deployment("web", replicas=1)
    screen.keys("y")
    screen.wait_for("Esc close")
    assert "paused" not in ns.read()["spec"]


def test_a_refusal_appears_in_the_servers_words(ns, rolltop):
    ns.deployment("web", replicas=1)
    screen = rolltop.screen("--kubeconfig", ns.bind("viewer"))
    screen.wait_for("Healthy")
    screen.keys("p")
    screen.wait_for("y confirm")
    screen.keys("y")
    screen.wait_for("is forbidden", '"viewer"', "Esc close")


def test_read_only_sends_nothing_but_get_by_any_key(ns, rolltop):
    ns.deployment("web", replicas=1)
    ns.set_image("web", "v2-missing")
    audit = ns.audit()
    screen = rolltop.screen("--read-only")
    screen.wait_for("read-only", "Failing")
    for key in "pausriPFRH":
        screen.keys(key)
        screen.wait_for("nothing can be changed")
        screen.keys("y")
        screen.wait_gone("nothing can be changed")
    for key in sorted(set(map(chr, range(ord(" "), ord("~") + 1))) - set("qnc")):
        for stroke in key, "y", "\x1b":
            screen.type(stroke)
    settle(screen)
    screen.keys("q")
    assert screen.wait_exit() == 0
    assert {"list", "watch"} <= {entry["verb"] for entry in audit.entries()}
    assert audit.writes() == []


def test_rollback_of_a_paused_rollout_offers_abort(ns, rolltop, screen):
    ns.set_image("web", "v2-missing")
    rolltop("pause", "web")
    screen.wait_for("p resume", "1 → 2")
    screen.keys("u")
    screen.wait_for("Enter review")
    screen.keys("Enter")
    confirm(screen, "Abort deploy/web", "It is paused", "the stable revision 1")
    assert ns.image() == "shop/web:v1"
    assert "paused" not in ns.read()["spec"]


def test_quitting_right_after_y_still_sends_the_write(ns, gateway, rolltop):
    ns.deployment("web", replicas=1)
    ns.set_image("web", "v2-missing")
    screen = rolltop.screen()
    screen.wait_for("a aborts to revision 1")
    screen.keys("a")
    screen.wait_for("y confirm")
    held = gateway.hold("^PATCH")
    screen.keys("y")
    screen.wait_for("Sending")
    screen.keys("q")
    screen.wait_for("is being sent")
    held.clear()
    assert screen.wait_exit() == 0
    assert "Abort deploy/web: done" in screen.tmux("capture-pane", "-p", "-S", "-")
    assert ns.image() == "shop/web:v1"
