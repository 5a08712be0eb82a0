"""ReplicationControllers and rolling-update, under the real controller."""

import http.server
import json
import re
import subprocess
import threading

import pytest

import plane
from harness import wait_until
from harness.manual import documented_rules

MARK = "kubectl.kubernetes.io/"
QUICK = ("--update-period=0", "--poll-interval=200ms")
NEXT = """\
apiVersion: v1
kind: ReplicationController
metadata: {name: web-v2}
spec:
  selector: {app: web, version: v2}
  template:
    metadata: {labels: {app: web, version: v2}}
    spec:
      containers: [{name: app, image: "shop/web:v2"}]
"""


def items(ns, resource):
    found = ns.lab.call("GET", ns.path(resource))["items"]
    return {i["metadata"]["name"]: i for i in found if "deletionTimestamp" not in i["metadata"]}


def controllers(ns):
    return items(ns, "replicationcontrollers")


def controller(ns, replicas=2, containers=("app",), **labels):
    labels = {"app": "web", **labels}
    probe = {"tcpSocket": {"port": 80}}
    pod = {
        "containers": [
            {"name": name, "image": "shop/web:v1", "readinessProbe": probe} for name in containers
        ]
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": replicas, "selector": labels, "template": template}
    ns.post(ns.path("replicationcontrollers"), {"metadata": {"name": "web"}, "spec": spec})
    wait_until(lambda: controllers(ns)["web"]["status"].get("availableReplicas") == replicas)


def assert_alone(ns, name, tag, count=2, others=()):
    """One controller, the full count, no orphan and no annotation."""
    ((found, only),) = controllers(ns).items()
    assert (found, only["spec"]["replicas"]) == (name, count)
    assert not only["metadata"].get("annotations")
    assert "rolltop/rename" not in json.dumps(only["spec"])
    pods = [pod for key, pod in items(ns, "pods").items() if key not in others]
    assert [p["spec"]["containers"][0]["image"] for p in pods] == [f"shop/web:{tag}"] * count
    owners = {p["metadata"].get("ownerReferences", [{}])[0].get("uid") for p in pods}
    assert owners == {only["metadata"]["uid"]}


def test_a_controller_is_listed_and_scales(ns, rolltop):
    controller(ns)
    assert ns.wait_state("rc/web", "healthy")["kind"] == "ReplicationController"
    rolltop("scale", "rc/web", "--replicas=1")
    rolltop("wait", "rc/web", "--settle=0")
    assert controllers(ns)["web"]["spec"]["replicas"] == 1
    assert "shop/web:v1" in rolltop("history", "rc/web").out
    assert "rolling-update --image" in rolltop("set-image", "rc/web", "app=x", code=1).err


def test_an_image_keeps_the_name_and_leaves_other_owners_pods(ns, rolltop):
    controller(ns)
    holder = ns.post(ns.path("configmaps"), {"metadata": {"name": "holder"}})["metadata"]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "holder", "uid": holder["uid"]}
    metadata = {"labels": {"app": "web"}, "ownerReferences": [owner | {"controller": True}]}
    spec = {"containers": [{"name": "app", "image": "x:1"}]}
    ns.post(ns.path("pods"), {"metadata": {"name": "theirs", **metadata}, "spec": spec})
    rolltop.env["KUBECONFIG"] = ns.bind("nobody", documented_rules("rolling-update.md"))
    result = rolltop("rollingupdate", "web", "--image=shop/web:v2", *QUICK, "-o", "json")
    assert_alone(ns, "web", "v2", others=["theirs"])
    pods = items(ns, "pods")
    assert pods.pop("theirs")["metadata"]["labels"] == {"app": "web"}
    digest = result.json["spec"]["selector"]["deployment"]
    assert all(name.startswith(f"web-{digest}-") for name in pods), "the rename restarted a pod"
    assert re.findall(r"(up|down) to (\d)", result.err) == [
        ("up", "1"),
        ("down", "1"),
        ("up", "2"),
        ("down", "0"),
    ]
    assert "already has the image" in rolltop("rolling-update", "web", "--image=shop/web:v2").out


def test_killed_after_every_write_it_ends_the_same(ns, rolltop, gateway):
    controller(ns)
    runs, ended = 0, False
    while not ended:
        runs += 1
        lost = gateway.lose_reply()
        held = gateway.hold("^(?!GET)")
        run = rolltop.spawn("rolling-update", "web", "--image=shop/web:v2", *QUICK)
        wait_until(lambda run=run, lost=lost: not run.running or "Trying again" in run.out)
        ended = not lost.hits
        run.child.kill()
        run.wait(0 if ended else None)
        held.times = lost.times = 0
    assert runs > 12
    wait_until(lambda: controllers(ns)["web"]["status"].get("availableReplicas") == 2)
    assert_alone(ns, "web", "v2")


def test_a_bad_image_times_out_is_one_rollout_and_rolls_back(ns, rolltop):
    controller(ns)
    before = set(items(ns, "pods"))
    run = rolltop.spawn("rolling-update", "web", "web-v2", "--image=shop/web:missing", *QUICK)
    run.wait_for("Waiting for pod 1 of rc/web-v2 to be available: ")
    run.child.kill()
    late = rolltop(
        "rolling-update", "web", "web-v2", "--image=shop/web:missing", "--timeout=1s", code=3
    )
    assert "not found" in late.err and "--rollback" in late.err
    (workload,) = ns.status()["workloads"]
    assert (workload["name"], workload["state"], workload["stableRevision"]) == (
        "web",
        "failing",
        1,
    )
    assert [r["name"] for r in workload["replicaSets"]] == ["web-v2", "web"]
    assert workload["causes"][0]["code"] == "image-pull"
    assert "shop/web:missing" in rolltop("diff", "rc/web").out
    assert "in a rolling update" in rolltop("scale", "rc/web", "--replicas=5", code=1).err
    assert "under way" in rolltop("rolling-update", "web", "--image=shop/web:v3", code=1).err
    assert (
        "Run the command on the old controller"
        in rolltop("rolling-update", "web-v2", "--rollback", code=1).err
    )
    rolltop("rolling-update", "web", "--rollback")
    assert_alone(ns, "web", "v1")
    assert set(items(ns, "pods")) == before
    assert "no update" in rolltop("rolling-update", "web", "--rollback", code=1).err


@pytest.mark.parametrize(
    ("ending", "tag"), [(["--image=shop/web:v2"], "v2"), (["--rollback"], "v1")]
)
def test_it_takes_over_from_kubectl_1_17(ns, rolltop, tmp_path, ending, tag):
    try:
        kubectl = plane.old_kubectl()
    except plane.Unavailable as reason:
        pytest.skip(str(reason))
    controller(ns)
    command = [kubectl, f"--kubeconfig={ns.kubeconfig('admin')}", "rolling-update", "web"]
    command += ["--image=shop/web:v2", "--update-period=3s", "--poll-interval=200ms"]
    with subprocess.Popen(command, env={"HOME": str(tmp_path)}, stdout=subprocess.DEVNULL) as old:
        try:
            wait_until(lambda: controllers(ns)["web"]["spec"]["replicas"] == 1)
        finally:
            old.kill()
    assert len(controllers(ns)) == 2
    assert controllers(ns)["web"]["metadata"]["annotations"][MARK + "original-replicas"] == "2"
    rolltop("rolling-update", "web", *ending, *QUICK)
    assert_alone(ns, "web", tag)


def test_a_url_gets_no_credentials(ns, rolltop):
    heard = []

    class Files(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers)
            self.send_response(200 if self.path == "/next.yaml" else 404)
            self.end_headers()
            self.wfile.write(NEXT.encode())

    controller(ns, version="v1")
    with http.server.HTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        absent = rolltop("rolling-update", "web", "-f", f"{url}/no?key=secret", code=2).err
        rolltop("rolling-update", "web", "-f", f"{url}/next.yaml", *QUICK)
        server.shutdown()
    assert "HTTP 404" in absent and "secret" not in absent
    assert [set(h) - {"Host", "Accept", "Accept-Encoding", "User-Agent"} for h in heard] == [
        set()
    ] * 2
    assert_alone(ns, "web-v2", "v2")
    assert "already" in rolltop("rolling-update", "web", "-f", "-", stdin=NEXT).out


def test_nothing_is_written_by_a_dry_run_a_mistake_or_a_read_only_session(ns, rolltop, gateway):
    controller(ns, replicas=1, containers=("app", "proxy"), version="v1")
    saved = ("\ufeff" + NEXT.replace("\n", "\r\n")).encode("utf-16-le")
    out = rolltop("rolling-update", "web", "-f", "-", "--dry-run", stdin=saved).out
    assert out.count("kind: ReplicationController") == 2
    assert re.search(MARK + r"desired-replicas: .1.", out)
    for words, args, text in [
        ("needs --image, -f", [], ""),
        ("not both", ["--image=a", "-f", "-"], NEXT),
        ("cannot be used with --image or -f", ["--image=a", "--rollback"], ""),
        ("cannot be empty", ["--image=a", "--deployment-label-key="], ""),
        ("cannot be a label key", ["--image=a", "--deployment-label-key=a b"], ""),
        ("cannot be named web", ["web", "--image=a"], ""),
        ("app, proxy", ["--image=a"], ""),
        ("no container db", ["--image=a", "--container=db"], ""),
        ("Always", ["--image=a", "--image-pull-policy=always"], ""),
        ("cannot be named web", ["-f", "-"], NEXT.replace("web-v2", "web")),
        ("holds 2 objects", ["-f", "-"], f"{NEXT}---\n{NEXT}"),
        ("holds 0 objects", ["-f", "-"], "# nothing\n"),
        ("kind is Pod", ["-f", "-"], NEXT.replace("ReplicationController", "Pod")),
        ("namespace is other", ["-f", "-"], NEXT.replace("web-v2", "web-v2, namespace: other")),
        ("share a key", ["-f", "-"], NEXT.replace("version:", "release:")),
        ("put it in quotes", ["-f", "-"], NEXT.replace("version: v2", "version: 2")),
        ("whole number", ["-f", "-"], NEXT + "  replicas: -1\n"),
    ]:
        assert words in rolltop("rolling-update", "web", *args, stdin=text, code=2).err, args
    locked = rolltop("rolling-update", "web", "-f", "-", "--read-only", stdin=NEXT, code=1)
    assert "read-only" in locked.err
    assert not gateway.requests("^(?!GET)")
    typo = rolltop("rolling-update", "web", "-f", "-", stdin=NEXT + "  replica: 9\n", code=1)
    assert "spec.replica" in typo.err
    assert_alone(ns, "web", "v1", count=1)


def test_the_screen_starts_an_update_and_reverses_it(ns, rolltop):
    controller(ns)
    screen = rolltop.screen()
    screen.wait_for("rc/web", "Healthy")
    screen.keys("i")
    screen.wait_for("Ctrl-W")
    screen.keys("C-w")
    screen.type("missing")
    screen.keys("Enter")
    screen.wait_for("Rolling update of rc/web", "y confirm")
    screen.keys("y")
    screen.wait_for("Waiting for pod 1", "0 of 2")
    screen.keys("q")
    screen.wait_for("is still running")
    screen.keys("n")
    screen.wait_gone("is still running")
    screen.keys("Escape")
    screen.wait_for("Failing", "a aborts")
    screen.keys("a")
    screen.wait_for("Reverse the update of rc/web", "y confirm")
    screen.keys("y")
    screen.wait_for("is back as it was")
    assert_alone(ns, "web", "v1")
