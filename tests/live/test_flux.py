"""What is particular to Flux."""

import pytest

from gitops import BAD, FIXED, GOOD, HelmRelease, Kustomization


def under_a_parent(syncer, shop, name):
    """A Kustomization deploys the shop's own object, which then installs the shop."""
    parent = syncer(Kustomization, name, "cluster")
    shop.repository.commit(parent.files([shop.manifest()]))
    shop.write(GOOD)
    parent.create()
    shop.arrives(GOOD)
    return parent


@pytest.mark.parametrize(
    "kind, case, undone",
    [
        (Kustomization, "declared", True),
        (Kustomization, "omitted", False),
        (Kustomization, "set by hand", False),
        (Kustomization, "parent suspended", False),
        (HelmRelease, "same name", True),
    ],
)
def test_a_parent_undoes_the_stop_when_rolltop_says_so(ns, rolltop, syncer, kind, case, undone):
    shop = syncer(kind, **({} if case in ("omitted", "set by hand") else {"suspend": False}))
    parent = under_a_parent(syncer, shop, shop.name if case == "same name" else "cluster")
    if case == "set by hand":
        shop.patch({"spec": {"suspend": False}})
    shop.release_bad()
    parent.reconcile()
    if case == "parent suspended":
        parent.patch({"spec": {"suspend": True}})
    before = shop.settings()
    out = rolltop("abort", shop.target, "--stop-sync").out
    parent.reconcile()
    assert shop.read()["spec"]["suspend"] != undone
    assert ("may not last" in out) == undone, out
    if undone:
        shop.wait_for_tags(BAD)
    else:
        shop.stays(GOOD)
    rolltop("resume-sync", shop.target)
    assert shop.settings() == before


def test_a_kustomization_that_deploys_itself_stays_stopped(rolltop, syncer):
    shop = syncer(Kustomization, suspend=False)
    shop.repository.commit({"shop/self.yaml": shop.text()})
    shop.install(GOOD)
    shop.release_bad()
    assert "may not last" not in rolltop("abort", shop.target, "--stop-sync").out
    shop.stays(GOOD)


def test_the_row_stops_saying_stopped_when_flux_writes_again(ns, rolltop, syncer):
    shop = syncer(Kustomization)
    shop.install(GOOD)
    shop.release_bad()
    rolltop("abort", shop.target, "--stop-sync")
    shop.arrives(GOOD)
    shop.patch({"spec": {"suspend": None}})
    shop.wait_for_tags(BAD)
    assert ns.workload("deploy/web")["syncStopped"] is None


@pytest.mark.parametrize(
    "kind, spec", [(Kustomization, {"wait": True}), (HelmRelease, {"upgrade": {}})]
)
def test_the_stop_holds_while_flux_still_waits_for_the_bad_release(rolltop, syncer, kind, spec):
    """Helm waits by default, for five minutes, so this is the usual moment for an abort."""
    shop = syncer(kind, **spec)
    shop.install(GOOD)
    shop.release_bad()
    assert shop.condition("Ready")["status"] == "Unknown"
    print(rolltop("abort", shop.target, "--stop-sync").out)
    shop.wait(lambda: shop.condition("Ready")["status"] != "Unknown", "the end of the run")
    shop.stays(GOOD)
    shop.push(FIXED)
    rolltop("resume-sync", shop.target)
    shop.wait_for_tags(FIXED)


@pytest.mark.parametrize("upgrade", [{}, {"remediation": {"retries": 3}}])
def test_without_drift_detection_a_finished_upgrade_is_left_alone(rolltop, syncer, upgrade):
    shop = syncer(HelmRelease, driftDetection={}, upgrade=upgrade | {"disableWait": True})
    shop.install(GOOD)
    shop.release_bad()
    shop.reconcile()
    out = rolltop("abort", shop.target, "--stop-sync").out
    shop.stays(GOOD)
    assert "would not undo this" in out and "suspend" not in shop.read()["spec"]
    shop.release(FIXED)


@pytest.mark.parametrize("stop", [False, True])
def test_a_retry_undoes_an_abort_unless_it_is_stopped(rolltop, syncer, stop):
    retry = {"name": "RetryOnFailure", "retryInterval": "1h"}
    shop = syncer(HelmRelease, driftDetection={}, upgrade={"timeout": "5s", "strategy": retry})
    shop.install(GOOD)
    shop.release_bad()
    shop.wait(lambda: shop.condition("Released").get("reason") == "UpgradeFailed", "the failure")
    out = rolltop("abort", shop.target, *["--stop-sync"] * stop).out
    if stop:
        shop.stays(GOOD)
    else:
        assert "each try will undo this" in out
        shop.reconcile()
        assert shop.tags() == BAD


def test_an_upgrade_with_no_retry_left_is_left_alone(rolltop, syncer):
    remediation = {"retries": 1, "remediateLastFailure": False}
    upgrade = {"timeout": "5s", "remediation": remediation}
    shop = syncer(HelmRelease, driftDetection={}, upgrade=upgrade)
    shop.install(GOOD)
    shop.push(BAD)
    shop.wait(lambda: shop.condition("Stalled").get("status") == "True", "the last retry")
    out = rolltop("abort", shop.target, "--stop-sync").out
    shop.stays(GOOD)
    assert "would not undo this" in out
