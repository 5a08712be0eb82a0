"""Aborts with --stop-sync that were recorded under the real Flux and Argo CD, by tests/live."""

import gzip
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).resolve().parents[1] / "fixtures/live"


@pytest.mark.parametrize(
    "kind, manager", [("kustomization", "flux"), ("helmrelease", "flux"), ("application", "argocd")]
)
def test_the_release_its_manager_and_the_stop(rolltop, kind, manager, tmp_path):
    (tmp_path / "run").write_bytes(
        gzip.decompress((RECORDINGS / f"{kind}.rolltop.gz").read_bytes())
    )
    replay = ("--from", "run")
    start = rolltop("status", "-o", "json", *replay, "--at=0s").json["workloads"]
    name = start[0]["namespace"]  # also the manager's name. Helm's own for the release is shop
    assert [w["release"] for w in start] == 5 * [{"name": name, "manager": manager}]
    assert [w["name"] for w in start if w["state"] == "failing"] == ["web"]
    assert not any(w["syncStopped"] for w in start)

    end = rolltop("status", f"release/{name}", "-o", "json", *replay).json["workloads"]
    stopped = {w["name"]: w["syncStopped"]["why"] for w in end if w["syncStopped"]}
    assert stopped == dict.fromkeys(["api", "db", "web"], f"the abort of release/{name}")
