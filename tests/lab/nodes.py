"""Simulated kubelets: they run no containers and report what real ones would.

A word in a container's image tag picks its fate (see README.md). Run from the lab's folder.
"""

import http.client
import http.server
import ssl
import sys
import threading
import time
from pathlib import Path
from urllib.parse import parse_qs, urlparse

from kube import Json, Kube

START_SECONDS = 0.5
SLOW_SECONDS = 20
CYCLE_SECONDS = 6

kube = Kube(Path.cwd())
pods: dict[str, Json] = {}
first_seen: dict[str, float] = {}
deleted_at: dict[str, float] = {}
announced: set[tuple[str, str]] = set()


def stamp(at: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


def pod_path(pod: Json) -> str:
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


def warn(pod: Json, reason: str, message: str) -> None:
    meta = pod["metadata"]
    if (meta["uid"], message) in announced:
        return
    announced.add((meta["uid"], message))
    now = stamp(time.time())
    kube.call(
        "POST",
        f"/api/v1/namespaces/{meta['namespace']}/events",
        {
            "metadata": {"generateName": meta["name"] + "."},
            "type": "Warning",
            "count": 1,
            "reason": reason,
            "message": message,
            "firstTimestamp": now,
            "lastTimestamp": now,
            "source": {"component": "kubelet", "host": pod["spec"]["nodeName"]},
            "involvedObject": {
                "apiVersion": "v1",
                "kind": "Pod",
                **{key: meta[key] for key in ("name", "namespace", "uid")},
            },
        },
    )


def absent(pod: Json, resource: str, name: str) -> bool:
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/{resource}/{name}"
    return kube.call("GET", path).get("code") == 404


def config_error(pod: Json, container: Json) -> str | None:
    for source in container.get("envFrom", []):
        for key, word in (("configMapRef", "configmap"), ("secretRef", "secret")):
            ref = source.get(key)
            if ref and not ref.get("optional") and absent(pod, word + "s", ref["name"]):
                return f'{word} "{ref["name"]}" not found'
    return None


def mount_error(pod: Json) -> str | None:
    for volume in pod["spec"].get("volumes", []):
        name = volume.get("secret", {}).get("secretName")
        if name and absent(pod, "secrets", name):
            return (
                f'MountVolume.SetUp failed for volume "{volume["name"]}" : '
                f'secret "{name}" not found'
            )
    return None


def waiting(container: Json, reason: str, message: str | None = None) -> Json:
    state = {"reason": reason, **({"message": message} if message else {})}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": False,
        "started": False,
        "restartCount": 0,
        "lastState": {},
        "state": {"waiting": state},
    }


def crashing(pod: Json, container: Json, born: float, age: float, oom: bool) -> Json:
    """Go round running, terminated and backing off, as a real crash loop does."""
    restarts, into = int(age // CYCLE_SECONDS), age % CYCLE_SECONDS
    began = born + restarts * CYCLE_SECONDS

    def exit_at(start: float) -> Json:
        return {
            "terminated": {
                "exitCode": 137 if oom else 1,
                "reason": "OOMKilled" if oom else "Error",
                "startedAt": stamp(start),
                "finishedAt": stamp(start + 1),
            }
        }

    who = "{name}_{namespace}({uid})".format(**pod["metadata"])
    status = waiting(
        container,
        "CrashLoopBackOff",
        f"back-off 10s restarting failed container={container['name']} pod={who}",
    )
    status.update(restartCount=restarts, lastState=exit_at(began))
    if into < 2:
        status["lastState"] = exit_at(began - CYCLE_SECONDS) if restarts else {}
        status["state"] = {"running": {"startedAt": stamp(began)}} if into < 1 else exit_at(began)
        # With no readiness probe, a container counts as ready for as long as it runs.
        status["ready"] = into < 1 and "readinessProbe" not in container
    else:
        warn(
            pod, "BackOff", f"Back-off restarting failed container {container['name']} in pod {who}"
        )
    return status


def container_status(pod: Json, container: Json, born: float, run_once: bool) -> Json:
    image, age = container["image"], time.time() - born
    tag = image.rpartition(":")[2]
    if "missing" in tag:
        detail = f'failed to resolve reference "{image}": {image}: not found'
        warn(pod, "Failed", f'Failed to pull image "{image}": {detail}')
        if age % CYCLE_SECONDS < 2:
            return waiting(container, "ErrImagePull", detail)
        return waiting(container, "ImagePullBackOff", f'Back-off pulling image "{image}"')
    if problem := config_error(pod, container):
        warn(pod, "Failed", f"Error: {problem}")
        return waiting(container, "CreateContainerConfigError", problem)
    if "crash" in tag or "oom" in tag:
        return crashing(pod, container, born, age, "oom" in tag)
    status = waiting(container, "")
    if run_once:
        return status | {
            "ready": True,
            "state": {
                "terminated": {
                    "exitCode": 0,
                    "reason": "Completed",
                    "startedAt": stamp(born),
                    "finishedAt": stamp(born),
                }
            },
        }
    if "unready" in tag:
        warn(pod, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503")
    ready = "unready" not in tag and ("slow" not in tag or age > SLOW_SECONDS)
    return status | {
        "ready": ready,
        "started": True,
        "state": {"running": {"startedAt": stamp(born)}},
    }


def pod_status(pod: Json, born: float) -> Json:
    spec = pod["spec"]
    inits: list[Json] = []
    blocked = "ContainerCreating" if time.time() < born else None
    if problem := mount_error(pod):
        warn(pod, "FailedMount", problem)
        blocked = "ContainerCreating"
    for container in spec.get("initContainers", []):
        if blocked:
            inits.append(waiting(container, "PodInitializing"))
            continue
        inits.append(container_status(pod, container, born, "restartPolicy" not in container))
        if "restartPolicy" not in container and "crash" in container["image"]:
            inits[-1]["ready"] = False
        if not inits[-1]["ready"]:
            blocked = "PodInitializing"
    mains = [
        waiting(container, blocked) if blocked else container_status(pod, container, born, False)
        for container in spec["containers"]
    ]
    ready = (
        all(c["ready"] for c in mains)
        and not spec.get("readinessGates")
        and "deletionTimestamp" not in pod["metadata"]
    )
    old = {c["type"]: c for c in pod["status"].get("conditions", [])}
    conditions = dict(old)
    for kind, holds in (
        ("PodScheduled", True),
        ("Initialized", all(c["ready"] for c in inits)),
        ("ContainersReady", all(c["ready"] for c in mains)),
        ("Ready", ready),
    ):
        if old.get(kind, {}).get("status") != str(holds):
            conditions[kind] = {
                "type": kind,
                "status": str(holds),
                "lastTransitionTime": stamp(time.time()),
            }
    ran = all("waiting" not in c["state"] or c["lastState"] for c in mains)
    status = {
        "phase": "Running" if ran else "Pending",
        "conditions": list(conditions.values()),
        "containerStatuses": mains,
        "hostIP": "127.0.0.1",
        "podIP": "127.0.0.1",
        "startTime": pod["status"].get("startTime", stamp(born)),
    }
    return status | ({"initContainerStatuses": inits} if inits else {})


def tend(uid: str, pod: Json) -> None:
    now = time.time()
    if "deletionTimestamp" in pod["metadata"]:
        lingers = any("linger" in c["image"] for c in pod["spec"]["containers"])
        grace = pod["metadata"].get("deletionGracePeriodSeconds", 0)
        if grace and now - deleted_at.setdefault(uid, now) > (grace if lingers else START_SECONDS):
            kube.call(
                "DELETE", pod_path(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}}
            )
            return
    status = pod_status(pod, first_seen.setdefault(uid, now) + START_SECONDS)
    if any(pod["status"].get(key) != value for key, value in status.items()):
        kube.call("PUT", pod_path(pod) + "/status", pod | {"status": pod["status"] | status})


def follow_pods() -> None:
    while True:
        try:
            pods.clear()
            for event in kube.watch("/api/v1/pods"):
                pod = event["object"]
                if event["type"] == "DELETED":
                    pods.pop(pod["metadata"]["uid"], None)
                elif event["type"] != "ERROR" and pod["spec"].get("nodeName"):
                    pods[pod["metadata"]["uid"]] = pod
        except (OSError, ValueError, http.client.HTTPException):
            time.sleep(1)


class Logs(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        _, _, _, pod, container = urlparse(self.path).path.split("/")
        lines = [f"starting {container} in {pod}", "listening on :8080"]
        for known in list(pods.values()):
            specs = known["spec"]["containers"] + known["spec"].get("initContainers", [])
            if known["metadata"]["name"] == pod and any(
                c["name"] == container and "crash" in c["image"] for c in specs
            ):
                lines[1] = "\x1b[31mFATAL\x1b[0m DATABASE_URL is not set"
        query = parse_qs(urlparse(self.path).query)
        if "tailLines" in query:
            lines = lines[max(0, len(lines) - int(query["tailLines"][0])) :]
        if query.get("timestamps") == ["true"]:
            lines = [f"{stamp(time.time())} {line}" for line in lines]
        self.send_response(200)
        self.end_headers()
        self.wfile.write("".join(line + "\n" for line in lines).encode())


def register(name: str, port: int) -> None:
    room = {"cpu": "16", "memory": "64Gi", "pods": "500"}
    kube.call(
        "POST",
        "/api/v1/nodes",
        {
            "metadata": {
                "name": name,
                "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"},
            },
            "status": {
                "capacity": room,
                "allocatable": room,
                "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
                "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
            },
        },
    )


def main() -> None:
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("server.crt", "server.key")
    logs = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Logs)
    logs.socket = tls.wrap_socket(logs.socket, server_side=True)
    for number in range(1, int(sys.argv[1]) + 1):
        register(f"node-{number}", logs.server_port)
    threading.Thread(target=logs.serve_forever, daemon=True).start()
    threading.Thread(target=follow_pods, daemon=True).start()
    while True:
        time.sleep(0.2)
        try:
            for uid, pod in list(pods.items()):
                if pod["status"].get("phase") not in ("Succeeded", "Failed"):
                    tend(uid, pod)
        except (OSError, ValueError, http.client.HTTPException):
            time.sleep(1)


if __name__ == "__main__":
    main()
