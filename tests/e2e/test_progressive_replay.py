"""Runs that were recorded under the real Argo Rollouts and Flagger, by tests/live."""

import gzip
import json
from itertools import groupby
from pathlib import Path

import pytest

RECORDINGS = Path(__file__).resolve().parents[1] / "fixtures/live"


def replay(rolltop, tmp_path, name):
    """At each change of the controller's object: that object, and its one row."""
    text = gzip.decompress((RECORDINGS / f"{name}.rolltop.gz").read_bytes())
    (tmp_path / "run").write_bytes(text)
    entries = [json.loads(line) for line in text.splitlines()[1:]]
    changes = {
        entry["at"] - entries[0]["at"]: entry["object"]
        for entry in entries
        if entry["entry"] == "put" and entry["resource"] in ("rollouts", "canaries")
    }
    for at, found in changes.items():
        flags = ("-o", "json", "--from=run", f"--at={at + 1}ms")
        (row,) = rolltop("status", *flags).json["workloads"]
        yield found, row


@pytest.mark.parametrize(
    "name, course",
    [
        (
            "argo-canary",
            "healthy progressing paused aborted progressing paused progressing paused "
            "progressing healthy",
        ),
        ("argo-blue-green", "healthy progressing paused progressing healthy progressing healthy"),
        ("flagger", "healthy progressing healthy progressing failed"),
        ("flagger-weights", "healthy progressing paused progressing paused progressing healthy"),
    ],
)
def test_the_course_of_a_run(rolltop, tmp_path, name, course):
    states = [row["state"] for _, row in replay(rolltop, tmp_path, name)]
    assert [state for state, _ in groupby(states)] == course.split()


def test_the_old_status_with_a_new_generation_is_not_healthy(rolltop, tmp_path):
    misleading = [
        row["state"]
        for found, row in replay(rolltop, tmp_path, "argo-fewer-replicas")
        if (found["status"]["phase"], found["spec"]["replicas"]) == ("Healthy", 2)
        and found["status"]["observedGeneration"] == str(found["metadata"]["generation"])
    ]
    assert set(misleading) == {"progressing"}


@pytest.mark.parametrize("name, words", [("argo-analysis", "measured 9"), ("flagger", "9.00 > 5")])
def test_a_failed_analysis_names_its_measurement(rolltop, tmp_path, name, words):
    *_, (_, last) = replay(rolltop, tmp_path, name)
    (cause,) = last["causes"]
    assert cause["code"] == "analysis-failed" and words in cause["message"]


def test_flaggers_weight_is_the_one_that_the_ingress_had(rolltop, tmp_path):
    weights = [
        row["canary"]["actualWeight"] for _, row in replay(rolltop, tmp_path, "flagger-weights")
    ]
    assert [weight for weight, _ in groupby(weights) if weight] == [20, 40]
