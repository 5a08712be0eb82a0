"""evacuate and the nodes view, on nodes that each test registers for itself."""

import re

import pytest

from harness import wait_until
from harness.manual import documented_rules

QUICK = "--poll-interval=200ms"


class Yard:
    """Two nodes that only this test's pods tolerate. `b` is cordoned until the pods are on `a`."""

    def __init__(self, ns):
        self.ns = ns
        self.a, self.b = f"{ns}-a", f"{ns}-b"
        self.spec = {
            "nodeSelector": {"yard": ns.name},
            "tolerations": [{"key": "yard", "value": ns.name}],
        }
        room = {"cpu": "4", "memory": "8Gi", "pods": "50"}
        for name in (self.a, self.b):
            taints = [{"key": "yard", "value": ns.name, "effect": "NoSchedule"}]
            ready = [{"type": "Ready", "status": "True"}]
            node = {
                "metadata": {"name": name, "labels": {"yard": ns.name, "side": name[-1]}},
                "spec": {"taints": taints},
                "status": {"capacity": room, "allocatable": room, "conditions": ready},
            }
            ns.post("/api/v1/nodes", node)
            self.patch(name, {"taints": taints, "unschedulable": name == self.b})

    def patch(self, name, spec):
        self.ns.lab.call("PATCH", f"/api/v1/nodes/{name}", {"spec": spec})

    def open_b(self):
        self.patch(self.b, {"unschedulable": None})

    def cordoned(self, name):
        return self.ns.lab.call("GET", f"/api/v1/nodes/{name}")["spec"].get("unschedulable", False)

    def pods(self, node):
        found = self.ns.lab.call("GET", self.ns.path("pods"))["items"]
        return {p["metadata"]["name"]: p for p in found if p["spec"].get("nodeName") == node}

    def pod(self, name, image="x:1", metadata=None, **spec):
        spec = {"nodeName": self.a, "containers": [{"name": "app", "image": image}], **spec}
        body = {"metadata": {"name": name, **(metadata or {})}, "spec": spec}
        self.ns.post(self.ns.path("pods"), body)
        wait_until(lambda: self.pods(self.a)[name]["status"]["phase"] == "Running")

    def workload(self, kind, name, **spec):
        labels = {"app": name}
        pod = {"containers": [{"name": "app", "image": "x:1"}], **self.spec}
        spec |= {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        }
        self.ns.post(self.ns.path(f"{kind}s", "apps"), {"metadata": {"name": name}, "spec": spec})
        self.ns.rolled_out(f"{kind}/{name}")

    def budget(self, least, name="keep-web"):
        spec = {"minAvailable": least, "selector": {"matchLabels": {"app": "web"}}}
        path = self.ns.path("poddisruptionbudgets", "policy")
        self.ns.post(path, {"metadata": {"name": name}, "spec": spec})
        wait_until(lambda: self.ns.lab.call("GET", f"{path}/{name}")["status"]["currentHealthy"])


@pytest.fixture
def yard(ns):
    made = Yard(ns)
    yield made
    for name in (made.a, made.b):
        ns.lab.call("DELETE", f"/api/v1/nodes/{name}")


def test_pods_move_within_their_budget(ns, rolltop, yard):
    ns.deployment(pod=yard.spec)
    yard.workload("statefulset", "db", replicas=1)
    yard.workload("daemonset", "agent")
    yard.budget(1)
    yard.open_b()
    refused = rolltop("evacuate", yard.a, code=1)
    assert "--cordon" in refused.err and not yard.cordoned(yard.a)
    out = rolltop("evacuate", "-l", f"yard={ns},side=a", "--cordon", QUICK).out
    assert f"deploy/web in {ns} would fall to 1 available" in out
    assert "must wait: The disruption budget keep-web" in out
    assert "done, 3 pods gone" in out
    assert [name[:5] for name in yard.pods(yard.a)] == ["agent"]
    wait_until(lambda: len(yard.pods(yard.b)) == 4 and "db-0" in yard.pods(yard.b))


def test_a_budget_that_never_yields_is_named_and_can_be_overridden(ns, rolltop, yard):
    ns.deployment(replicas=1, pod=yard.spec)
    yard.budget(1)
    late = rolltop("evacuate", yard.a, "--cordon", "--timeout=1s", code=3)
    assert "keep-web" in late.err and len(yard.pods(yard.a)) == 1
    assert "will be broken" in rolltop("evacuate", yard.a, "--disable-eviction", QUICK).out
    assert f"{yard.a} has no pods" in rolltop("evacuate", f"node/{yard.a}").out


def test_each_pod_has_its_fate_and_one_failure_does_not_stop_the_rest(ns, rolltop, gateway, yard):
    ns.deployment(replicas=1, pod=yard.spec | {"volumes": [{"name": "cache", "emptyDir": {}}]})
    yard.pod("bare", "x:linger", {"labels": {"pick": "me"}}, terminationGracePeriodSeconds=600)
    yard.pod("mirror", metadata={"annotations": {"kubernetes.io/config.mirror": "1"}})
    yard.pod("job")
    ns.lab.call("PATCH", ns.path("pods/job/status"), {"status": {"phase": "Succeeded"}})
    result = rolltop("evacuate", "no-such-node", yard.a, "--cordon", QUICK, code=1)
    for words in ("no such node", "needs --force", "needs --delete-emptydir-data", "mirror pod"):
        assert words in result.out
    assert sorted(name[:3] for name in yard.pods(yard.a)) == ["bar", "mir", "web"]
    rolltop("evacuate", yard.a, "--pod-selector=pick=me", "--force", "--grace-period=1", QUICK)
    assert sorted(name[:3] for name in yard.pods(yard.a)) == ["mir", "web"]
    gateway.lose_reply()
    rolltop("evacuate", yard.a, "--delete-emptydir-data", "--grace-period", "-1", QUICK)
    assert list(yard.pods(yard.a)) == ["mirror"]
    assert b"gracePeriodSeconds" not in gateway.requests("^POST")[-1].body


def test_a_replacement_on_the_same_node_is_not_done(ns, rolltop, yard):
    tolerant = yard.spec | {"tolerations": [{"operator": "Exists"}]}
    tolerant["nodeSelector"] = {"yard": ns.name, "side": "a"}
    ns.deployment(replicas=1, pod=tolerant)
    yard.spec = {"nodeName": yard.a}
    yard.workload("statefulset", "db", replicas=1)
    out = rolltop("evacuate", yard.a, "--cordon", QUICK, code=1).out
    assert re.search(f"replacement {ns}/web-\\S+ landed on {yard.a}: it tolerates the cordon", out)
    assert f"replacement {ns}/db-0 landed on {yard.a}: it bypasses the cordon" in out


def test_both_budgets_of_a_pod_are_named(ns, rolltop, yard):
    ns.deployment(replicas=1, pod=yard.spec)
    yard.budget(0, "first")
    yard.budget(0, "second")
    result = rolltop("evacuate", yard.a, "--cordon", QUICK, code=1)
    for text in (result.out, result.err):
        assert "more than one PodDisruptionBudget (first, second)" in text


@pytest.mark.exclusive
def test_a_terminating_namespace_is_waited_out(ns, lab, rolltop, yard):
    ns.deployment(replicas=1, pod=yard.spec)
    with lab.frozen("controllers"):
        lab.call("DELETE", f"/api/v1/namespaces/{ns}")
        wait_until(
            lambda: (
                "being terminated"
                in rolltop("evacuate", yard.a, "--cordon", "--timeout=1s", code=None).err
                or not yard.pods(yard.a)
            )
        )
        late = rolltop("evacuate", yard.a, "--timeout=1s", code=3)
    assert f"must wait: namespace {ns} is being terminated" in late.out
    assert "done" in rolltop("evacuate", yard.a, QUICK).out


def test_a_dead_node_is_named(ns, rolltop, yard):
    yard.pod("stuck", "x:linger", terminationGracePeriodSeconds=600)
    status = {"conditions": [{"type": "Ready", "status": "Unknown"}]}
    ns.lab.call("PATCH", f"/api/v1/nodes/{yard.a}/status", {"status": status})
    late = rolltop("evacuate", yard.a, "--cordon", "--force", "--timeout=2s", QUICK, code=3)
    assert f"stuck is still on {yard.a}: the node is NotReady" in late.err
    advice = re.search(r"Warning: .* is NotReady.* run: kubectl (.*)", late.out)[1]
    ns.kubectl(*advice.split())
    assert "done" in rolltop("evacuate", yard.a, QUICK).out


def test_the_plan_agrees_with_the_scheduler_on_what_fits(ns, rolltop, yard):
    app = {"name": "app", "image": "x:1", "resources": {"requests": {"cpu": "1"}}}
    ns.deployment(replicas=3, pod=yard.spec | {"containers": [app]})
    plan = ("evacuate", yard.a, "--cordon", "--dry-run")
    assert re.search(r"and 2 more like it fit on no .*cordoned: 1 node", rolltop(*plan).out)
    yard.open_b()
    wait_until(lambda: "no other node" not in rolltop(*plan).out)
    big = app | {"resources": {"requests": {"cpu": "1.5"}}}
    spec = {"nodeName": yard.b, "containers": [big]}
    ns.post(ns.path("pods"), {"metadata": {"name": "big"}, "spec": spec})
    out = rolltop("evacuate", yard.a, "--cordon", QUICK).out
    assert re.search(r"web-\S+ fits on no other node .*not enough cpu: 1 node", out)
    wait_until(lambda: "Insufficient cpu" in ns.kubectl("get", "pods", "-o", "json"))
    wait_until(lambda: len(yard.pods(yard.b)) == 3)


def test_a_dry_run_tells_the_cost_and_writes_nothing(ns, rolltop, gateway, yard):
    ns.deployment(pod=yard.spec)
    yard.workload("statefulset", "db", replicas=2)
    ns.kubectl("set", "image", "sts/db", "app=x:missing")
    ns.wait_state("sts/db", "failing")
    out = rolltop("evacuate", yard.a, "--cordon", "--dry-run").out
    assert len(re.findall(f"evict {ns}/", out)) == 4
    assert f"deploy/web in {ns} would fall to 0 available, below its minimum of 2" in out
    assert f"1 good pod of sts/db in {ns} would come back on the failing revision 2" in out
    assert "not fully known" not in out
    assert "read-only" in rolltop("evacuate", yard.a, "--cordon", "--read-only", code=1).err
    assert "no node matches" in rolltop("evacuate", "-l", f"yard={ns},side=c", code=1).err
    for args in ([], [yard.a, "-l", "a=b"], ["-l", ""], [yard.a, "--pod-selector=("], ["a/b"]):
        rolltop("evacuate", *args, code=2)
    assert not gateway.requests("^(?!GET)")


def test_the_documented_rights_are_enough(ns, rolltop, yard):
    ns.deployment(replicas=1, pod=yard.spec)
    group = "rbac.authorization.k8s.io"
    root = f"/apis/{group}/v1"
    rules = documented_rules("evacuate.md")
    binding = {
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": ns.name},
        "subjects": [{"apiGroup": group, "kind": "User", "name": ns.name}],
    }
    try:
        ns.post(f"{root}/clusterroles", {"metadata": {"name": ns.name}, "rules": rules})
        ns.post(f"{root}/clusterrolebindings", {"metadata": {"name": ns.name}, **binding})
        wait_until(
            lambda: "yes" in ns.kubectl("auth", "can-i", "list", "pods", f"--as={ns}", check=False)
        )
        out = rolltop("evacuate", yard.a, "--cordon", f"--as={ns}", QUICK).out
    finally:
        for resource in ("clusterrolebindings", "clusterroles"):
            ns.lab.call("DELETE", f"{root}/{resource}/{ns}")
    assert "not fully known" in out and "done, 1 pod gone" in out


def test_the_nodes_view_cordons_evacuates_and_replays(ns, rolltop, yard, tmp_path):
    def select(screen, node):
        screen.keys("N")
        screen.wait_for("Pods on", yard.b)
        while f"Pods on {node}" not in (text := screen.capture()):
            title = re.search(r"Pods on \S+", text)[0]
            screen.keys("j")
            screen.wait_gone(title + " ")

    ns.deployment(pod=yard.spec)
    screen = rolltop.screen("--record", tmp_path / "move.rolltop", size=(120, 60))
    screen.wait_for("deploy/web")
    select(screen, yard.b)
    screen.keys("c")
    screen.wait_for(f"Uncordon node/{yard.b}", "y confirm")
    screen.keys("y")
    screen.wait_for(re.compile(f"{yard.b} +Ready"))
    screen.keys("Escape")
    screen.wait_for("Rollouts")
    select(screen, yard.a)
    screen.keys("e")
    screen.wait_for(f"{yard.a}: cordon it", "below its minimum", "y confirm")
    assert not yard.cordoned(yard.a)
    screen.keys("y")
    screen.wait_for("done, 2 pods gone")
    screen.keys("Escape")
    screen.wait_for(re.compile(f"deploy/web +2/2 +0 .*available on {yard.b}"))
    screen.keys("q")
    assert screen.wait_exit() == 0

    replay = rolltop.screen("--from", tmp_path / "move.rolltop", size=(120, 60))
    replay.wait_for("Rollouts")
    replay.keys("]")
    replay.wait_for("deploy/web")
    replay.keys("N")
    replay.wait_for(re.compile(f"{yard.a} +Cordoned +0/0"), re.compile(f"{yard.b} +Ready +2/2"))
    replay.keys("e")
    replay.wait_for("read-only")
