"""Argo Rollouts on the real API server. There is no Argo controller: each test plays it."""

import json
import re

import pytest

import standins
from harness import wait_until
from kube import Kube
from standins import stamp

STEPS = [
    {"setWeight": 25},
    {"pause": {"duration": "10m"}},
    {"analysis": {"templates": [{"templateName": "errors"}]}},
    {"setWeight": 50},
]
CANARY = {"canary": {"steps": STEPS}}
ROUTED = {"trafficRouting": {"nginx": {"stableIngress": "web"}}, "stableService": "live"}
BLUE_GREEN = {"activeService": "live"}
PROMOTED = {"stableRS": "h2", "phase": "Healthy", "blueGreen": {"activeSelector": "h2"}}


def paused(reason="CanaryPauseStep"):
    conditions = [{"reason": reason, "startTime": stamp()}]
    return {
        "phase": "Paused",
        "message": reason,
        "pauseConditions": conditions,
        "controllerPause": True,
    }


def aborted(why="Rollout aborted update to revision 2"):
    """As the real controller writes it."""
    condition = {"type": "Progressing", "status": "False", "reason": "RolloutAborted"}
    return {
        "abort": True,
        "abortedAt": stamp(),
        "currentStepIndex": 0,
        "phase": "Degraded",
        "message": f"RolloutAborted: {why}",
        "conditions": [condition | {"message": why, "lastUpdateTime": stamp()}],
    }


class Rollout:
    def __init__(self, ns):
        standins.install(Kube(ns.lab.root, "admin"))
        self.ns = ns
        self.root = f"/apis/{standins.ARGO}/namespaces/{ns}"
        self.path = f"{self.root}/rollouts/web"

    def create(self, strategy, sets=((1, "v1", 3), (2, "v2", 1)), spec=None, **status):
        spec = {"template": standins.template("web", sets[-1][1])} if spec is None else spec
        spec |= {"replicas": 4, "selector": {"matchLabels": {"app": "web"}}, "strategy": strategy}
        body = {"apiVersion": standins.ARGO, "kind": "Rollout", "metadata": {"name": "web"}}
        self.made = self.ns.post(f"{self.root}/rollouts", body | {"spec": spec})
        for number, tag, size, *notes in sets:
            made = standins.argo_replica_set(
                self.made, number, tag, size, **(notes[0] if notes else {})
            )
            self.ns.post(self.ns.path("replicasets", "apps"), made)
        counts = {"replicas": 4, "availableReplicas": 4, "updatedReplicas": sets[-1][2]}
        hashes = {"stableRS": "h1", "currentPodHash": f"h{sets[-1][0]}"}
        self.report(**counts | hashes | {"phase": "Progressing"} | status)
        sound = sum(size for _, tag, size, *_ in sets if "missing" not in tag)
        wait_until(
            lambda: sum(r["available"] for r in self.look()["replicaSets"]) == sound, "the pods"
        )

    def read(self):
        return self.ns.lab.call("GET", self.path)

    def report(self, **status):
        status["observedGeneration"] = str(self.read()["metadata"]["generation"])
        self.ns.lab.call("PATCH", f"{self.path}/status", {"status": status})

    def look(self):
        return self.ns.workload("ro/web")

    def set(self, number):
        return next(r for r in self.look()["replicaSets"] if r["revision"] == number)

    def deadline(self, number):
        return self.ns.get(f"rs/web-h{number}")["metadata"]["annotations"].get(
            "scale-down-deadline"
        )


@pytest.fixture
def rollout(ns):
    return Rollout(ns)


def test_a_paused_canary_on_the_screen_and_in_status(rollout, rolltop):
    rollout.create(CANARY, currentStepIndex=1, **paused())
    found = rollout.look()
    assert (found["state"], found["message"]) == ("paused", "CanaryPauseStep")
    assert found["canary"] == {"step": 1, "steps": 4, "setWeight": 25, "actualWeight": 25}
    assert [r["roles"] for r in found["replicaSets"]] == [["new", "canary"], ["stable"]]
    assert re.search(r"CanaryPauseStep, (10m|9m\d+s) left", rolltop("status", "ro/web").out)
    assert rolltop("diff", "web").out.splitlines()[1:] == [
        "  app: image shop/web:v1 -> shop/web:v2"
    ]
    assert "go past that pause, use promote" in rolltop("resume", "web", code=1).err
    screen = rolltop.screen()
    screen.wait_for("ro/web", "Paused", "25%", "pause 10m")
    screen.keys("P")
    screen.wait_for("End the pause")
    screen.keys("y")
    wait_until(lambda: "pauseConditions" not in rollout.read()["status"], "the promote")


def test_states_follow_the_phase_but_faults_are_never_healthy(rollout, rolltop):
    rollout.create(CANARY, sets=((1, "v1", 3), (2, "missing", 1)))
    assert rollout.ns.wait_state("ro/web", "failing")["causes"][0]["code"] == "image-pull"
    rollout.report(phase="Degraded", message="ProgressDeadlineExceeded: timed out")
    assert rollout.look()["state"] == "failed"
    rollout.report(message="InvalidSpec: no such Service")
    assert rollout.look()["causes"][0]["code"] == "invalid-spec"
    rollout.report(phase="Healthy", message=None, stableRS="h2")
    assert rollout.look()["state"] == "degraded"
    rolltop("scale", "ro/web", "--replicas=5")
    assert rollout.look()["message"] == "waiting for rollout spec update to be observed"


def test_an_abort_by_analysis_names_the_metric_and_fails_wait(ns, rollout, rolltop):
    rollout.create(CANARY, **aborted("Rollout aborted update to revision 2: Metric failed"))
    results = [
        {"name": "trial", "phase": "Failed", "dryRun": True},
        {
            "name": "errors",
            "phase": "Failed",
            "measurements": [{"phase": "Failed", "value": "0.31"}],
        },
    ]
    metadata = {"name": "web-h2-1", "labels": {"rollouts-pod-template-hash": "h2"}}
    ns.post(
        f"{rollout.root}/analysisruns",
        {
            "apiVersion": standins.ARGO,
            "kind": "AnalysisRun",
            "metadata": metadata | {"ownerReferences": standins.owned_by(rollout.made)},
            "status": {"phase": "Failed", "metricResults": results},
        },
    )
    found = rollout.look()
    assert (found["state"], found["canary"]["setWeight"]) == ("aborted", 0)
    assert "Metric errors: Failed, measured 0.31" in rolltop("wait", "ro/web", code=1).err


INCONCLUSIVE = {"canary": {"currentStepAnalysisRunStatus": {"name": "r", "status": "Inconclusive"}}}


@pytest.mark.parametrize(
    "command, before, changed, words",
    [
        ("abort", {}, {"abort": True}, "stable revision 1"),
        ("retry", {"abort": True}, {"abort": False}, "first step"),
        ("promote", paused(), {"pauseConditions": None}, "End the pause"),
        ("promote", {}, {"currentStepIndex": 3}, "Skip step 3 of 4 (analysis errors)"),
        (
            "promote",
            paused("InconclusiveAnalysisRun") | INCONCLUSIVE,
            {"pauseConditions": None, "controllerPause": False, "currentStepIndex": 3},
            "was inconclusive",
        ),
        ("promote --full", {}, {"promoteFull": True}, "skips every remaining step"),
    ],
)
def test_status_actions_leave_the_plugins_fields(rollout, rolltop, command, before, changed, words):
    rollout.create(CANARY, currentStepIndex=2, **before)
    was = rollout.read()
    assert words in rolltop(*command.split(), "ro/web").out
    now = rollout.read()
    assert now["spec"] == was["spec"]
    assert now["status"] == {k: v for k, v in (was["status"] | changed).items() if v is not None}


def test_spec_actions(rollout, rolltop):
    rollout.create(CANARY, currentStepIndex=1, **paused())
    rolltop("pause", "ro/web")
    assert rollout.read()["spec"]["paused"] is True
    rollout.report()
    rolltop("promote", "ro/web")
    assert rollout.read()["spec"]["paused"] is False
    rolltop("restart", "ro/web")
    rolltop("scale", "ro/web", "--replicas=0")
    rolltop("set-image", "ro/web", "*=shop/web:v3")
    spec = rollout.read()["spec"]
    assert (spec["replicas"], spec["template"]) == (0, standins.template("web", "v3"))
    assert re.fullmatch(r"\d{4}-.*Z", spec["restartAt"])


@pytest.mark.parametrize("before, index", [({}, 2), (paused(), 1)])
def test_two_promotes_at_once_never_skip_two_steps(rollout, rolltop, gateway, before, index):
    rollout.create(CANARY, currentStepIndex=1, **before)
    held = gateway.hold("^PATCH")
    runs = [rolltop.spawn("promote", "ro/web") for _ in range(2)]
    wait_until(lambda: held.hits == 2, "both writes")
    held.clear()
    assert sorted(run.wait(None).code for run in runs) == [0, 1]
    assert rollout.read()["status"]["currentStepIndex"] == index


def test_without_a_status_subresource_the_patch_goes_to_the_rollout(rollout, rolltop, gateway):
    rollout.create(CANARY)
    gateway.fail("/status", 404)
    # The server behind the gateway has the subresource after all, and so drops that status.
    assert "did not hold" in rolltop("abort", "ro/web", code=1).err
    first, second = gateway.requests("^PATCH")
    assert (first.path, first.body) == (second.path + "/status", second.body)


def test_rollback_leaves_out_what_argo_injected(ns, rollout, rolltop):
    injected = {"rollout.argoproj.io/ephemeral-metadata": '{"labels":{"role":"stable"}}'}
    rollout.create(CANARY, sets=((1, "v1", 3, injected), (2, "v2", 1)))
    rule = {"key": "rollouts-pod-template-hash", "operator": "In", "values": ["h0"]}
    term = {"labelSelector": {"matchExpressions": [rule]}, "topologyKey": "zone"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    extra = {"metadata": {"labels": {"role": "stable"}}, "spec": {"affinity": affinity}}
    ns.patch("rs/web-h1", {"spec": {"template": extra}})
    assert len(rolltop("diff", "ro/web").out.splitlines()) == 2
    assert "at once" in rolltop("rollback", "ro/web").out
    restored = rollout.read()["spec"]["template"]
    assert restored["metadata"] == {"labels": {"app": "web"}}
    assert "affinity" not in restored["spec"]
    assert restored["spec"]["containers"][0]["image"] == "shop/web:v1"


def test_hold_extends_and_ends_a_blue_green_delay(ns, rollout, rolltop):
    due = stamp(600)
    sets = ((1, "v1", 1, {"scale-down-deadline": due}), (2, "v2", 1))
    rollout.create({"blueGreen": BLUE_GREEN}, sets, **PROMOTED)
    assert rollout.set(2)["roles"] == ["new", "stable", "active"]
    assert (rollout.set(1)["scaleDownAt"], rollout.set(1)["note"][:14]) == (due, "scales down in")
    assert "at once" in rolltop("rollback", "ro/web", "--dry-run").out
    rolltop("hold", "ro/web", "--for=2h")
    assert stamp(7100) < rollout.deadline(1) < stamp(7300)
    assert "stable set" in rolltop("hold", "ro/web", "--for=1h", "--revision=2", code=1).err
    service = {"ports": [{"port": 80}], "clusterIP": "None"}
    service["selector"] = {"rollouts-pod-template-hash": "h1"}
    ns.post(ns.path("services"), {"metadata": {"name": "live"}, "spec": service})
    assert "kept: Service live still selects it" in rollout.set(1)["note"]
    assert "cannot be ended: Service live" in rolltop("hold", "ro/web", "--for=0", code=1).err
    ns.kubectl("delete", "service/live")
    rolltop("hold", "ro/web", "--for=0")
    assert rollout.deadline(1) <= stamp()


ABORTED = aborted()
WEIGHTS = {"canary": {"weights": {"canary": {"podTemplateHash": "h1", "weight": 0}}}}


@pytest.mark.parametrize(
    "strategy, status, notes, words, holds",
    [
        ({"canary": {}}, PROMOTED, {}, "a basic canary scales old sets down", False),
        ({"canary": ROUTED}, PROMOTED, {}, "scales down 30s after", True),
        ({"canary": ROUTED}, PROMOTED | WEIGHTS, {}, "kept: the Rollout's traffic weights", True),
        (
            {"canary": ROUTED | {"dynamicStableScale": True}},
            PROMOTED,
            {},
            "scaled down at once",
            False,
        ),
        ({"blueGreen": {"scaleDownDelayRevisionLimit": 0}}, PROMOTED, {}, "Limit of 0", False),
        (
            {"blueGreen": {}},
            PROMOTED,
            {"scale-down-deadline": "soon"},
            '"soon" is unreadable',
            True,
        ),
        ({"canary": {}}, ABORTED, {}, "scales down at once after an abort", False),
        ({"canary": ROUTED}, ABORTED, {}, "30s after the stable set is fully available", True),
        ({"canary": ROUTED | {"dynamicStableScale": True}}, ABORTED, {}, "shrinks as", False),
        ({"blueGreen": {"abortScaleDownDelaySeconds": 0}}, ABORTED, {}, "it stays until", False),
    ],
)
def test_why_a_set_still_runs(rollout, rolltop, strategy, status, notes, words, holds):
    rollout.create(strategy, ((1, "v1", 1, notes), (2, "v2", 1)), **status)
    number = 2 if status is ABORTED else 1
    assert words in rollout.set(number)["note"]
    result = rolltop("hold", "ro/web", "--for=5m", code=0 if holds else 1)
    assert rollout.deadline(number) > stamp() if holds else "would ignore" in result.err


def test_an_old_canary_set_loses_its_unhealthy_replicas(rollout):
    rollout.create({"canary": ROUTED}, ((1, "missing", 2), (2, "v2", 1)), **PROMOTED)
    assert "2 unhealthy replicas are due to be removed" in rollout.set(1)["note"]


def test_workload_ref(ns, rollout, rolltop):
    source = {"replicas": 0, "selector": {"matchLabels": {"app": "web"}}}
    source["template"] = standins.template("web", "v2")
    ns.post(ns.path("deployments", "apps"), {"metadata": {"name": "source"}, "spec": source})
    ns.rolled_out("source")
    reference = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "source"}

    def seen():
        return str(ns.read("source")["metadata"]["generation"])

    sets = ((1, "v1", 0), (2, "v2", 4))
    spec = {"workloadRef": reference | {"scaleDown": "onsuccess"}}
    rollout.create(CANARY, sets, spec, workloadObservedGeneration=seen(), **PROMOTED)
    assert "from Deployment source, with 0 of its own 0" in json.dumps(ns.workload("web")["facts"])
    rolltop("wait", "ro/web", "--settle=0s")
    rolltop("set-image", "ro/web", "app=shop/web:v3")
    assert ns.image("source") == "shop/web:v3"
    assert "template" not in rollout.read()["spec"]
    waiting = rolltop.spawn("wait", "ro/web", "--settle=0s")
    waiting.wait_for("for the reference workload")
    assert waiting.running
    ns.rolled_out("source")
    rollout.report(workloadObservedGeneration=seen())
    waiting.wait()
    assert "Write to Deployment source" in rolltop("rollback", "ro/web").out
    assert ns.image("source") == "shop/web:v1"


def test_an_absent_or_forbidden_api_hides_nothing_else(ns, rollout, rolltop, gateway):
    ns.deployment("plain", replicas=0)
    absent = gateway.fail("argoproj.io", 404, times=None)
    assert rolltop("status").err == ""
    assert absent.hits == 1
    assert "does not serve rollouts" in rolltop("status", "ro/web", code=1).err
    absent.clear()
    for status in (403, 503):
        fault = gateway.fail("/rollouts", status, "no rollouts for you", times=None)
        result = rolltop("status")
        assert "deploy/plain" in result.out and "rollouts" in result.err
        fault.clear()


@pytest.mark.parametrize("command", ["status web", "abort web", "wait web", "status release/web"])
def test_a_name_is_not_called_absent_while_a_kind_cannot_be_listed(
    ns, rollout, rolltop, gateway, command
):
    ns.deployment("plain", replicas=0)
    fault = gateway.fail("/rollouts", 503, "come back later", times=None)
    said = rolltop(*command.split(), code=4).err
    assert 'cannot tell whether "web" exists. Listing rollouts: come back later' in said
    assert "plain" in rolltop("status", "plain").out
    fault.clear()
    assert "there is no " in rolltop(*command.split(), code=1).err


def test_the_rest_of_a_release_follows_a_rollout_that_argo_aborted(rollout, ns, rolltop):
    ns.deployment("api", replicas=1)
    rollout.create(CANARY, sets=((1, "v1", 4), (2, "v2", 0)), currentStepIndex=0)
    ns.set_image("api", "v2", wait=True)
    rollout.report(**aborted())
    ns.kubectl("label", "deploy/api", "rollouts/web", "app.kubernetes.io/instance=shop")
    assert ns.status()["releases"][0]["mixed"]
    assert "ro/web is already aborted" in rolltop("abort", "release/shop").out
    assert ns.image("api") == "shop/api:v1"
