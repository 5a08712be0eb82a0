"""StatefulSets and DaemonSets, under the real controllers."""

import json

import pytest

from harness import wait_until


def create(ns, resource, tag="v1", wait=True, **spec):
    labels = {"app": "db"}
    app = {"name": "app", "image": f"shop/db:{tag}", "readinessProbe": {"tcpSocket": {"port": 1}}}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [app]}}
    spec |= {"selector": {"matchLabels": labels}, "template": template}
    ns.post(ns.path(resource, "apps"), {"metadata": {"name": "db"}, "spec": spec})
    return ns.wait_state("db", "healthy") if wait else None


def statefulset(ns, replicas=3, **more):
    return create(ns, "statefulsets", replicas=replicas, **more)


def release(ns, target, tag, state):
    ns.kubectl("set", "image", target, f"app=shop/db:{tag}")

    def reached():
        found = ns.workload("db")
        codes = [c["code"] for c in found["causes"]]
        return found if found["state"] == state and "not-observed" not in codes else None

    return wait_until(reached, lambda: f"{state}: {ns.workload('db')}")


def pods(ns):
    return {
        p["metadata"]["name"]: (p["spec"]["containers"][0]["image"], p["metadata"]["uid"])
        for p in ns.get("pods")["items"]
    }


def images(ns):
    return {image for image, _ in pods(ns).values()}


def partition(ns):
    return ns.get("sts/db")["spec"]["updateStrategy"]["rollingUpdate"]["partition"]


def test_statefulset_history_diff_wait_rollback_and_scale(ns, rolltop):
    statefulset(ns, 2)
    rolltop("set-image", "sts/db", "app=shop/db:v2")
    rolltop("wait", "sts/db", "--settle=0s")
    assert images(ns) == {"shop/db:v2"}
    assert "shop/db:v1 -> shop/db:v2" in rolltop("diff", "sts/db").out
    rolltop("rollback", "statefulset", "db")
    rolltop("scale", "sts/db", "--replicas=3")
    rolltop("wait", "sts/db", "--settle=0s")
    assert (len(pods(ns)), images(ns)) == (3, {"shop/db:v1"})
    history = rolltop("history", "sts/db", "-o", "json").json["revisions"]
    assert [r["revision"] for r in history] == [2, 3]


def test_pause_holds_at_the_boundary_and_resume_restores_the_partition(ns, rolltop):
    strategy = {"rollingUpdate": {"partition": 1}}
    statefulset(ns, 4, ordinals={"start": 5}, updateStrategy=strategy)
    release(ns, "sts/db", "v2-missing", "failing")
    rolltop("pause", "sts/db")
    assert partition(ns) == 3
    assert ns.workload("db")["state"] == "paused"
    rolltop("resume", "sts/db")
    assert partition(ns) == 1
    assert "rolltop/pause" not in ns.get("sts/db")["metadata"].get("annotations", {})


def test_pause_works_where_the_strategy_has_no_rolling_update_object(ns, rolltop):
    statefulset(ns, 2, updateStrategy={"type": "RollingUpdate"})
    rolltop("pause", "sts/db")
    assert partition(ns) == 2
    release(ns, "sts/db", "v2", "paused")
    rolltop("wait", "sts/db", "--settle=0s", "--timeout=1s", code=3)
    rolltop("resume", "sts/db")
    rolltop("wait", "sts/db", "--settle=0s")
    assert images(ns) == {"shop/db:v2"}


def test_a_staged_rollout_is_paused_at_its_partition_and_can_be_aborted(ns, rolltop):
    statefulset(ns, updateStrategy={"rollingUpdate": {"partition": 2}})
    assert release(ns, "sts/db", "v2", "paused")["stableRevision"] == 1
    rolltop("wait", "sts/db", "--settle=0s")
    assert "Delete" not in rolltop("abort", "sts/db").out
    ns.wait_state("db", "healthy")
    assert (images(ns), partition(ns)) == ({"shop/db:v1"}, 2)


@pytest.mark.parametrize("replicas", [1, 3])
def test_abort_after_two_bad_releases_deletes_only_the_broken_pod(ns, rolltop, replicas):
    statefulset(ns, replicas)
    before = pods(ns)
    broken = f"db-{replicas - 1}"
    release(ns, "sts/db", "v2-missing", "failing")
    assert release(ns, "sts/db", "v3-missing", "progressing")["stableRevision"] == 1
    rolltop("pause", "sts/db", code=None)
    assert f"Delete the broken pod {broken}" in rolltop("abort", "sts/db").out
    ns.wait_state("db", "healthy")
    after = pods(ns)
    assert images(ns) == {"shop/db:v1"}
    assert [name for name in before if before[name] != after[name]] == [broken]


def test_abort_of_a_parallel_set_deletes_pods_that_use_up_max_unavailable(ns, rolltop):
    strategy = {"rollingUpdate": {"maxUnavailable": 2}}
    found = statefulset(ns, 4, podManagementPolicy="Parallel", updateStrategy=strategy)
    assert found["budget"] == {"maxPods": 4, "minAvailable": 2, "breached": False}
    release(ns, "sts/db", "v2-missing", "failing")
    wait_until(lambda: ns.workload("db")["causes"][0]["pods"] == 2, "two broken pods")
    assert rolltop("abort", "sts/db").out.count("Delete the broken pod") == 2
    ns.wait_state("db", "healthy")


def test_on_delete_takes_the_stable_revision_from_the_pods(ns, rolltop):
    statefulset(ns, 2, updateStrategy={"type": "OnDelete"})
    release(ns, "sts/db", "v2", "paused")
    assert "OnDelete" in rolltop("pause", "sts/db", code=1).err
    ns.kubectl("delete", "pods", "--all")
    ns.wait_state("db", "healthy")
    release(ns, "sts/db", "v3-missing", "paused")
    ns.kubectl("delete", "pod", "db-1")
    assert ns.wait_state("db", "failing")["stableRevision"] == 2
    rolltop("abort", "sts/db")
    ns.wait_state("db", "healthy")
    assert images(ns) == {"shop/db:v2"}


def test_a_first_revision_that_never_worked_is_not_stable(ns, rolltop):
    statefulset(ns, 1, tag="v1-missing", wait=False)
    assert ns.wait_state("db", "failing")["stableRevision"] is None
    assert release(ns, "sts/db", "v2-missing", "progressing")["stableRevision"] is None


def test_a_pod_that_goes_missing_long_after_a_rollout_is_no_rollout(ns, rolltop):
    create(ns, "daemonsets")
    saved = ns.get("ds,controllerrevisions,pods")
    saved["items"].pop()
    saved["items"][0]["status"]["numberAvailable"] = 2

    def state(*at):
        (found,) = rolltop("status", "-ojson", "--from=-", *at, stdin=json.dumps(saved)).json[
            "workloads"
        ]
        return found["state"], found["stableRevision"]

    assert state() == ("progressing", None)
    assert state("--at=1h") == ("degraded", 1)


def test_a_statefulset_whose_pods_are_refused(ns):
    ns.kubectl("create", "quota", "none", "--hard=pods=0")
    wait_until(lambda: ns.get("quota/none")["status"].get("used"), "the quota")
    statefulset(ns, wait=False)
    (cause,) = ns.wait_state("db", "failing")["causes"]
    assert cause["code"] == "create-refused" and "exceeded quota" in cause["message"]


def test_daemonset_abort_after_two_bad_releases(ns, rolltop):
    found = create(ns, "daemonsets", updateStrategy={"rollingUpdate": {"maxUnavailable": "34%"}})
    assert found["budget"]["minAvailable"] == 1
    assert [p["node"] for p in found["pods"]] == ["node-1", "node-2", "node-3"]
    release(ns, "ds/db", "v2-missing", "failing")
    assert release(ns, "ds/db", "v3-crash", "failing")["stableRevision"] == 1
    assert "cannot be paused" in rolltop("pause", "ds/db", code=1).err
    assert "each node" in rolltop("scale", "ds/db", "--replicas=1", code=1).err
    rolltop("abort", "ds/db")
    rolltop("wait", "ds/db", "--settle=0s")
    assert images(ns) == {"shop/db:v1"}


def test_a_surging_daemonset_is_failing_though_its_status_looks_well(ns):
    surge = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    assert create(ns, "daemonsets", updateStrategy=surge)["budget"]["maxPods"] == 4
    found = release(ns, "ds/db", "v2-missing", "failing")
    assert (found["replicas"]["available"], found["causes"][0]["code"]) == (3, "image-pull")


def test_a_bare_name_that_two_kinds_share_is_refused(ns, rolltop):
    statefulset(ns, 1, wait=False)
    ns.deployment("db", wait=False, replicas=0)
    refusal = rolltop("restart", "db", code=2).err
    assert "deploy/db" in refusal and "sts/db" in refusal


def test_a_scale_after_a_finished_abort_is_not_called_aborted(ns, rolltop):
    statefulset(ns, 2)
    release(ns, "sts/db", "v2-missing", "failing")
    rolltop("abort", "sts/db")
    ns.wait_state("db", "healthy")
    # The finalizer keeps the controller at the highest pod, so the scale stays under way.
    ns.kubectl("scale", "sts/db", "--replicas=3")
    rolltop("wait", "sts/db", "--settle=0s")
    ns.patch("pod/db-2", {"metadata": {"finalizers": ["example.com/hold"]}})
    try:
        rolltop("scale", "sts/db", "--replicas=1")
        wait_until(lambda: ns.workload("db")["message"] == "2 pods available, 1 wanted", "words")
        assert ns.workload("db")["state"] == "progressing"
    finally:
        ns.patch("pod/db-2", {"metadata": {"finalizers": None}})
