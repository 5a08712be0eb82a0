"""The action commands, on Deployments under the real controller."""

import json
import re
import shlex

import pytest

from harness import wait_until

CAUSE = "kubernetes.io/change-cause"
RECREATE = {"type": "Recreate"}


def sets(ns):
    return {r["metadata"]["name"]: r for r in ns.get("replicasets")["items"]}


def release_badly(ns, tag="v2-missing"):
    ns.set_image("web", tag)
    return ns.wait_state("web", "failing")


def test_pause_and_resume(ns, rolltop):
    ns.deployment()
    rolltop("pause", "deploy/web")
    assert ns.read()["spec"]["paused"] is True
    assert ns.workload()["state"] == "paused"
    assert "already paused" in rolltop("pause", "web").out
    rolltop("resume", "deployment", "web")
    assert "paused" not in ns.read()["spec"]
    ns.wait_state("web", "healthy")


def test_scale_goes_through_the_subresource_also_from_zero(ns, rolltop):
    ns.deployment()
    audit = ns.audit()
    assert "will serve nothing" in rolltop("scale", "web", "--replicas=0").out
    assert "Warning" not in rolltop("scale", "web", "--replicas", "3").out
    assert ns.read()["spec"]["replicas"] == 3
    wait_until(lambda: len(audit.writes()) == 2, "two writes in the audit log")
    assert {w["objectRef"]["subresource"] for w in audit.writes()} == {"scale"}


def test_restart_and_set_image_make_revisions(ns, rolltop):
    ns.deployment(pod={"initContainers": [{"name": "setup", "image": "shop/setup:v1"}]})
    rolltop("restart", "web")
    ns.rolled_out()
    assert "restart" in rolltop("diff", "web").out
    rolltop("set-image", "web", "app=shop/web:v2", "setup=shop/setup:v2")
    spec = ns.read()["spec"]["template"]["spec"]
    assert spec["containers"][0]["image"] == "shop/web:v2"
    assert spec["initContainers"][0]["image"] == "shop/setup:v2"
    ns.rolled_out()
    history = rolltop("history", "web", "-o", "json").json["revisions"]
    assert [r["revision"] for r in history] == [1, 2, 3]
    assert "are: app, setup" in rolltop("set-image", "web", "ap=x:1", code=1).err


def test_rollback_restores_the_template_exactly(ns, rolltop):
    big = 9007199254740993
    tolerations = [{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": big}]
    ns.deployment(pod={"tolerations": tolerations}, container={"args": ["a\u0000b", "<é>"]})
    ns.kubectl("annotate", "deploy/web", f"{CAUSE}=first")
    wait_until(lambda: "first" in rolltop("history", "web").out, "the change-cause")
    good = ns.read()["spec"]["template"]
    (first,) = sets(ns).values()
    ns.patch(
        "deploy/web",
        {
            "metadata": {"annotations": {CAUSE: "second", "team": "shop"}},
            "spec": {"template": {"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}}},
        },
    )
    ns.rolled_out()
    rolltop("undo", "web")
    ns.rolled_out()
    after = ns.read()
    assert after["spec"]["template"] == good
    assert good["spec"]["tolerations"][0]["tolerationSeconds"] == big
    assert after["metadata"]["annotations"][CAUSE] == "first"
    assert after["metadata"]["annotations"]["team"] == "shop"
    now = sets(ns)
    assert len(now) == 2
    assert now[first["metadata"]["name"]]["metadata"]["uid"] == first["metadata"]["uid"]
    assert now[first["metadata"]["name"]]["spec"]["replicas"] == 2
    assert "already on revision 3" in rolltop("rollback", "web", "--to-revision=1").out
    assert "revisions are: 2, 3" in rolltop("rollback", "web", "--to-revision=9", code=1).err


def test_abort_after_two_bad_releases_returns_to_the_good_one(ns, rolltop):
    ns.deployment(replicas=4)
    release_badly(ns)
    found = release_badly(ns, "v3-missing")
    assert (found["revision"], found["stableRevision"]) == (3, 1)
    assert "not the stable one" in rolltop("rollback", "web", "--dry-run").out
    rolltop("abort", "web")
    assert ns.image() == "shop/web:v1"
    assert ns.wait_state("web", "healthy")["revision"] == 4
    assert "no rollout under way" in rolltop("abort", "web", code=1).err


def test_a_paused_rollout_refuses_rollback_and_aborts(ns, rolltop):
    ns.deployment(replicas=4)
    release_badly(ns)
    rolltop("pause", "web")
    assert re.search("paused.*abort", rolltop("rollback", "web", code=1).err)
    plan = rolltop("scale", "web", "--replicas=8", "--dry-run").out
    assert "adds pods of the bad revision" in plan
    rolltop("abort", "web")
    assert len(ns.wait_state("web", "healthy")["replicaSets"]) == 2
    assert ns.image() == "shop/web:v1"


def test_an_abort_in_flight_never_calls_the_bad_revision_stable(ns, rolltop):
    # The good revision is slow to count as available, so the bad one keeps its working pods.
    ns.deployment(replicas=4)
    ns.patch("deploy/web", {"spec": {"minReadySeconds": 5}})
    ns.set_image("web", "v2")
    wait_until(lambda: ns.workload()["replicaSets"][0]["available"], "an available v2 pod")
    rolltop("abort", "web")
    found = ns.wait_state("web", "aborted")
    roles = {r["images"][0]: r["roles"] for r in found["replicaSets"]}
    assert roles == {"shop/web:v1": ["new", "stable"], "shop/web:v2": ["old"]}
    rolltop("abort", "web", code=None)
    assert ns.image() == "shop/web:v1"


def test_with_no_evidence_abort_prints_the_line_to_run(ns, rolltop):
    ns.deployment(strategy=RECREATE)
    assert release_badly(ns)["stableRevision"] is None
    refusal = rolltop("abort", "web", code=1).err
    assert "guess" in refusal
    assert ns.image() == "shop/web:v2-missing"
    rolltop(*refusal.split("run: rolltop ")[1].split())
    assert ns.image() == "shop/web:v1"


def test_pause_warns_when_it_cannot_save_the_old_pods(ns, rolltop):
    ns.deployment(strategy={"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}})
    assert "Warning" not in rolltop("pause", "web", "--dry-run").out
    release_badly(ns)
    assert "even during the pause" in rolltop("pause", "web", "--dry-run").out


@pytest.mark.parametrize(
    "metadata, words",
    [
        ({"labels": {"argocd.argoproj.io/instance": "shop"}}, "(Application shop)"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "shop"}}, "Flux manages it"),
        ({"annotations": {"meta.helm.sh/release-name": "shop"}}, "Helm manages it (release shop)"),
    ],
)
def test_a_plan_says_who_will_undo_it(ns, rolltop, metadata, words):
    ns.deployment(wait=False)
    ns.patch("deploy/web", {"metadata": metadata})
    assert words in rolltop("set-image", "web", "app=x:2", "--dry-run").out


def test_a_plan_warns_of_an_autoscaler_and_of_kubectl_apply(ns, rolltop):
    ns.deployment()
    ns.deployment("other", wait=False)
    ns.kubectl("autoscale", "deploy/web", "--min=2", "--max=7")
    assert "between 2 and 7" in rolltop("scale", "web", "--replicas=9", "--dry-run").out
    assert "HPA" not in rolltop("scale", "other", "--replicas=9", "--dry-run").out
    assert "At zero replicas it stops" in rolltop("scale", "web", "--replicas=0", "--dry-run").out
    ns.kubectl("label", "hpa/web", "scaledobject.keda.sh/name=queue")
    out = rolltop("scale", "web", "--replicas=0", "--dry-run").out
    assert "KEDA scales it (ScaledObject queue)" in out and "it stops" not in out
    ns.set_image("web", "v2")
    assert "kubectl apply" not in rolltop("rollback", "web", "--dry-run").out
    ns.kubectl("annotate", "deploy/web", "kubectl.kubernetes.io/last-applied-configuration={}")
    assert "kubectl apply" in rolltop("rollback", "web", "--dry-run").out


ACTIONS = [
    ["pause"],
    ["abort"],
    ["rollback"],
    ["restart"],
    ["scale", "--replicas=5"],
    ["set-image", "app=shop/web:v9"],
]


@pytest.mark.parametrize(
    "flags, env, code",
    [(["--read-only"], {}, 1), ([], {"ROLLTOP_READ_ONLY": "1"}, 1), (["--dry-run"], {}, 0)],
)
def test_read_only_and_dry_run_send_nothing_but_get(ns, rolltop, flags, env, code):
    ns.deployment(replicas=4)
    release_badly(ns)
    audit = ns.audit()
    for name, *rest in ACTIONS:
        result = rolltop(name, "deploy/web", *rest, *flags, env=env, code=code)
        assert "read-only" in result.err if code else "nothing was changed" in result.out
    # The log is in order, so once this write is in it, any earlier one would be too.
    rolltop("scale", "deploy/web", "--replicas=3")
    (write,) = wait_until(audit.writes, "the one write that was allowed")
    assert write["requestObject"][-1]["value"] == 3


def test_a_refusal_comes_in_the_servers_words(ns, rolltop):
    ns.deployment()
    viewer = ns.bind("viewer")
    refusal = rolltop("pause", "web", "--kubeconfig", viewer, code=1).err
    assert 'User "viewer" cannot patch resource "deployments"' in refusal


@pytest.mark.parametrize("action", ACTIONS, ids=lambda action: action[0])
def test_a_target_replaced_before_the_write_is_left_alone(ns, rolltop, gateway, action):
    ns.deployment(replicas=4)
    release_badly(ns)
    held = gateway.hold("^PATCH")
    run = rolltop.spawn(action[0], "deploy/web", *action[1:])
    wait_until(lambda: held.hits, "the write")
    ns.kubectl("delete", "deploy/web")
    ns.deployment(replicas=4, tag="other", wait=False)
    held.clear()
    assert "replaced" in run.wait(1).err
    assert ns.read()["metadata"]["generation"] == 1


def test_an_edit_before_the_write_replans_a_pause_but_stops_a_rollback(ns, rolltop, gateway):
    ns.deployment()
    ns.set_image("web", "v2", wait=True)
    for action, tag, code in (("rollback", "v3", 1), ("pause", "v4", 0)):
        held = gateway.hold("^PATCH")
        run = rolltop.spawn(action, "deploy/web")
        wait_until(lambda held=held: held.hits, "the write")
        ns.set_image("web", tag)
        held.clear()
        run.wait(code)
        assert ns.image() == f"shop/web:{tag}"
    assert ns.read()["spec"]["paused"] is True


@pytest.mark.parametrize("action", ACTIONS, ids=lambda action: action[0])
def test_a_lost_reply_is_read_back(ns, rolltop, gateway, action):
    ns.deployment(replicas=4)
    release_badly(ns)
    command = (action[0], "deploy/web", *action[1:])
    generation = ns.read()["metadata"]["generation"]
    lost = gateway.lose_request(times=None)
    assert "not done" in rolltop(*command, code=1).err
    assert ns.read()["metadata"]["generation"] == generation
    lost.clear()
    sent = len(gateway.requests("^PATCH"))
    gateway.lose_reply()
    assert "done (the reply was lost" in rolltop(*command).out
    assert len(gateway.requests("^PATCH")) == sent + 1


def test_a_write_that_cannot_be_read_back_is_unknown(ns, rolltop, gateway):
    ns.deployment()
    held = gateway.hold("^PATCH")
    run = rolltop.spawn("pause", "deploy/web")
    wait_until(lambda: held.hits, "the write")
    gateway.html("", 502, times=None)
    gateway.reset()
    assert "outcome unknown" in run.wait(1).err


def test_text_from_the_cluster_stays_text(ns, rolltop):
    ns.deployment()
    evil = "red \x1b[31m\x1b]0;title\x07 \x9b2J 界 end"
    ns.patch("deploy/web", {"metadata": {"annotations": {CAUSE: evil}}})
    text = wait_until(lambda: (out := rolltop("history", "web").out).count("end") and out, "it")
    raw = rolltop("history", "web", "-o", "json").out
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text + raw)
    assert json.loads(raw)["revisions"][0]["changeCause"] == evil


def test_paused_at_rest_abort_and_rollback_both_point_to_resume(ns, rolltop):
    ns.deployment(replicas=1)
    ns.set_image("web", "v2", wait=True)
    rolltop("pause", "web")
    assert "Resume it first. Abort will not help" in rolltop("rollback", "web", code=1).err
    assert "resume it and then use rollback" in rolltop("abort", "web", code=1).err


def test_the_line_to_run_reaches_the_same_cluster(ns, rolltop, tmp_path):
    ns.deployment(replicas=1, strategy=RECREATE)
    release_badly(ns)
    config = ns.kubeconfig().rename(tmp_path / "Ann's config")
    elsewhere = {"KUBECONFIG": None}
    login = ["--kubeconfig", config, "--context=lab"]
    line = rolltop("abort", "web", *login, code=1, env=elsewhere).err.split("run: rolltop ")[1]
    assert "--context=lab" in line
    rolltop(*shlex.split(line), env=elsewhere)
    assert ns.image() == "shop/web:v1"
