"""What `wait` leaves for a pipeline, and that no runner obeys what a container wrote."""

import re
from xml.etree import ElementTree

import pytest

HOSTILE = (
    "\r::set-output name=a::b ##[error]x ##vso[task.setvariable variable=PATH]/tmp "
    "##TeamCity[buildStatus] #\u200b#[warning] <b>&]]> | [a](b) `x` 100%0A \x1b[0K \uffff"
)
LONG = "customer-notification-preferences-service"


def assert_inert(text):
    assert not re.search(r"##(\[|vso|teamcity)", text.replace("\u200b", ""), re.IGNORECASE), text
    assert not re.search(r"^\s*::(?!error title=)", text, re.MULTILINE), text
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", text), text


@pytest.fixture
def hostile(ns):
    """A Deployment with that text in its image's name, its env and its change-cause."""
    ns.deployment("web", replicas=1)
    ns.patch("deploy/web", {"metadata": {"annotations": {"kubernetes.io/change-cause": HOSTILE}}})
    env = [{"name": "NOTE", "value": HOSTILE}]
    app = {"name": "app", "image": f"shop/web{HOSTILE}:v2-missing", "env": env}
    ns.patch("deploy/web", {"spec": {"template": {"spec": {"containers": [app]}}}})


def test_cluster_text_stays_text(hostile, rolltop, tmp_path):
    summary, junit = tmp_path / "summary.md", tmp_path / "junit.xml"
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    wait = rolltop("wait", "web", "--settle=0", "--junit", junit, env=github, code=1)
    others = [
        rolltop(*args.split())
        for args in ("status web", "history web", "diff web", "status -o json")
    ]
    for result in (wait, *others):
        assert "set-output" in result.out
        assert_inert(result.out + result.err)
    assert HOSTILE in others[-1].json["workloads"][0]["replicaSets"][0]["images"][0]

    (annotation,) = [line for line in wait.out.splitlines() if line.startswith("::")]
    assert (
        annotation.startswith("::error title=deploy/web::image-pull") and "100%250A" in annotation
    )
    (row,) = [line for line in summary.read_text().splitlines() if line.startswith("| deploy")]
    assert len(re.findall(r"(?<!\\)\|", row)) == 5 and not re.search(r"(?<!\\)[<\[`]", row)
    (failure,) = ElementTree.parse(junit).iter("failure")
    assert "<b>&]]>" in failure.text and failure.get("type") == "image-pull"


def test_the_end_counts_every_failure(ns, rolltop, tmp_path):
    names = [f"{LONG}-{n}" for n in range(5)]
    for name in names:
        ns.deployment(name, replicas=1, wait=False)
    for name in names:
        ns.rolled_out(name)
    for name in names[1:]:
        ns.set_image(name, "v2-missing")
    junit = tmp_path / "junit.xml"
    result = rolltop("wait", *names, "--settle=0", "--abort-on-failure", "--junit", junit, code=1)
    (last,) = result.err.splitlines()
    assert (
        len(last) < 200
        and last.startswith("rolltop: 4 of 5 failed: ")
        and last.endswith("more. 4 aborted")
    )
    lines, table = result.out.split("\n\n")
    assert all(re.match(r"\[\d+:\d\d\] ", line) for line in lines.splitlines())
    rows = [row.split()[1:4] for row in table.splitlines()[1:]]
    assert rows == [["passed", "-"], *4 * [["failed", "yes", "image-pull:"]]]
    suite = ElementTree.parse(junit).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite)) == ("5", "4", 5)


def test_a_wait_that_never_began_still_reports(ns, rolltop, tmp_path):
    junit = tmp_path / "junit.xml"
    found = rolltop("wait", "deploy/none", "-o", "json", "--junit", junit, code=1).json
    assert (found["verdict"], found["exitCode"], found["workloads"]) == ("error", 1, [])
    (error,) = ElementTree.parse(junit).iter("error")
    assert 'no Deployment "none"' in error.text
    assert "cannot be written" in rolltop("wait", "web", "--junit", tmp_path / "no/dir", code=2).err


def test_a_report_that_cannot_be_written_is_no_success(ns, rolltop):
    ns.deployment("web", replicas=1)
    assert "No space left" in rolltop("wait", "web", "--settle=0", "--junit=/dev/full", code=1).err
