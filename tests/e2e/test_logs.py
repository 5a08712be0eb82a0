"""The logs command. tests/real/ tries it against a real kubelet."""

import re

import pytest

from harness import Namespace, wait_until

HOSTILE = "::set-output name=a::b ##[error]x \x1b]0;title\x07 password=HUSH"


def release(ns: Namespace, tag: str, prints: str) -> None:
    app = ns.read()["spec"]["template"]["spec"]["containers"][0]
    app |= {"image": f"shop/web:{tag}", "env": [{"name": "LAB_PRINTS", "value": prints}]}
    ns.patch("deploy/web", {"spec": {"template": {"spec": {"containers": [app]}}}})


def test_a_log_stays_text_and_keeps_its_secrets(ns, rolltop):
    ns.deployment("web", replicas=2)
    release(ns, "v2-unready", f"listening on :9090\nERROR {HOSTILE}\n{HOSTILE}")
    follow = rolltop.spawn("logs", "web", "-f", "--revision", 1)
    follow.wait_for("listening on :8080")
    running = ["Running"] * 3
    wait_until(lambda: [pod["status"] for pod in ns.workload()["pods"]] == running, "the new pod")

    merged, compared = rolltop("logs", "web"), rolltop("logs", "web", "--compare")
    found = rolltop("logs", "web", "--compare", "-o", "json")
    for text in (merged.out, compared.out, found.out):
        assert "set-output" in text and "password=[hidden]" in text and "HUSH" not in text
        assert not re.search(r"##\[|^\s*::|[\x00-\x09\x0b-\x1f]", text, re.MULTILINE), text
    assert "password=HUSH" in rolltop("logs", "web", "--show-secrets").out
    groups = [(group["change"], group["level"], group["old"]) for group in found.json["groups"]]
    assert groups == [("new", "error", 0), ("new", None, 0), ("same", None, 2), ("same", None, 2)]

    ns.kubectl("delete", "deploy/web")
    assert follow.wait().out.count("listening on :8080") == 2


def test_what_cannot_be_read_is_said(ns, rolltop):
    ns.deployment("web", replicas=1)
    result = rolltop("logs", "web", "--compare", "-o", "json", code=1)
    assert "no old pod is left" in result.err and not result.json["compared"]
    assert {(group["change"], group["old"]) for group in result.json["groups"]} == {
        ("unknown", None)
    }
    assert 'has no container "db". It has: app' in rolltop("logs", "web", "-c", "db", code=1).err

    reads = {"apiGroups": ["", "apps"], "verbs": ["get", "list", "watch"]}
    config = ns.bind("nobody", [reads | {"resources": ["pods", "deployments", "replicasets"]}])
    for flags in ([], ["-f"]):
        result = rolltop("logs", "deploy/web", "--kubeconfig", config, *flags, code=1)
        assert 'cannot get resource "pods/log"' in result.err and not result.out


@pytest.mark.parametrize(
    "flags, words",
    [
        ("--compare -f", "does not take --follow"),
        ("--compare --tail 0", "nothing to compare"),
        ("-p -f", "a previous run has ended"),
        ("-o json", "needs --compare"),
        ("--tail -2", "or -1 for all"),
        ("--since 0", "longer than 0"),
        ("--from saved.json", "a file holds no logs"),
    ],
)
def test_flags_that_cannot_work_are_refused(rolltop, flags, words):
    assert words in rolltop("logs", "web", *flags.split(), code=2).err
