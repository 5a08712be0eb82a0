"""One large workload: opening its recording, seeking in it, and a flood of its events."""

import http.server
import json
import os
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import unquote

import server
from figures import header, number, row, spread
from pane import Pane

Json = dict[str, Any]

ROUNDS, RATE, SECONDS = 5, 20, 3
RECORDED_PODS = [5_000, 20_000]
FEW_EVENTS, MANY_EVENTS = 50, 50_000
START = int(time.time()) - 3600
ENV = {"PATH": os.environ["PATH"], "HOME": os.devnull}
SPEC = {"containers": [{"name": "app", "image": "shop/web:v1"}]}


def stamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def metadata(name: str, owner: str = "") -> Json:
    return {
        "name": name,
        "uid": name,
        "namespace": "prod",
        "resourceVersion": "1",
        "creationTimestamp": stamp(START),
        "generation": 1,
        "ownerReferences": [{"uid": owner, "controller": True}] if owner else [],
        "annotations": {"deployment.kubernetes.io/revision": "1"},
    }


def pod(index: int, ready: bool) -> Json:
    container = {"name": "app", "ready": ready, "state": {"running": {"startedAt": stamp(START)}}}
    condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": stamp(START)}
    status = {"phase": "Running", "conditions": [condition], "containerStatuses": [container]}
    return {"metadata": metadata(f"web-1-{index}", "web-1"), "spec": SPEC, "status": status}


def workload(pods: int, ready: bool = True) -> dict[str, list[Json]]:
    counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
    body = {
        "spec": {"replicas": pods, "template": {"spec": SPEC}},
        "status": {"observedGeneration": 1, **dict.fromkeys(counts, pods)},
    }
    return {
        "deployments": [{"metadata": metadata("web"), **body}],
        "replicasets": [{"metadata": metadata("web-1", "web"), **body}],
        "pods": [pod(index, ready) for index in range(pods)],
    }


def recording(pods: int) -> Iterator[Json]:
    """Ten times a second a pod goes unready or ready, until each has changed three times."""
    at = START * 1000
    yield {"format": "rolltop-recording", "version": 1, "started": stamp(START)}
    objects = workload(pods)
    for resource, items in objects.items():
        for item in items:
            yield {"at": at, "entry": "put", "resource": resource, "object": item}
    for resource in [*objects, "warnings", "statefulsets", "daemonsets", "replicationcontrollers"]:
        yield {"at": at, "entry": "loaded", "resource": resource}
        yield {"at": at, "entry": "sync", "resource": resource, "state": "live"}
    for change in range(3 * pods):
        item = pod(change % pods, ready=change // pods == 1)
        yield {"at": at + 100 * (change + 1), "entry": "put", "resource": "pods", "object": item}


def cpu_to_open(rolltop: Path, path: Path) -> float:
    command = [str(rolltop), "status", "--from", str(path)]
    child = subprocess.Popen(command, env=ENV, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0
    return usage.ru_utime + usage.ru_stime


def cpu_for_key(pane: Pane, key: str) -> float:
    """Up to the end of the repaint, which is when the program stops using any."""
    before = seen = pane.cpu()
    pane.press(key)
    while True:
        time.sleep(0.2)
        last, seen = seen, pane.cpu()
        if before < seen == last:
            return seen - before


def replay(rolltop: Path) -> None:
    header("pods", "changes", "to open", "a step back", "5 % back", "end to end")
    for pods in RECORDED_PODS:
        with tempfile.TemporaryDirectory(prefix="rolltop-bench-") as folder:
            path = Path(folder) / "large.rolltop"
            path.write_text("".join(json.dumps(entry) + "\n" for entry in recording(pods)))
            opens = [cpu_to_open(rolltop, path) for _ in range(ROUNDS)]
            with closing(Pane([str(rolltop), "--from", str(path), "--at=-0s"], ENV)) as pane:
                pane.wait_for("‖")
                seeks = [
                    [cpu_for_key(pane, key) for key in keys * ROUNDS]
                    for keys in ([","], ["Left"], ["[", "]"])
                ]
        row(
            f"{pods:,}",
            f"{3 * pods:,}",
            spread(opens, "s"),
            *(spread(samples, "ms", 1000) for samples in seeks),
        )


def event(index: int, about: list[str], at: float) -> Json:
    """Every other one is a warning. No two say the same, so the timeline can merge none."""
    name = about[index // 2 % len(about)]
    kind = "Pod" if name.count("-") == 2 else "ReplicaSet" if "-" in name else "Deployment"
    return {
        "metadata": metadata(f"{name}.{index:08x}"),
        "involvedObject": {"kind": kind, "name": name, "uid": name},
        "type": "Warning" if index % 2 or kind == "Pod" else "Normal",
        "reason": "Unhealthy" if kind == "Pod" else "Noisy",
        "message": f"{index}: something has happened to {name}",
        "lastTimestamp": stamp(at),
    }


def feed_of(item: Json) -> str:
    return "warnings" if item["type"] == "Warning" else "events"


def cpu_during_flood(
    rolltop: Path, objects: dict[str, list[Json]], about: list[str], count: int
) -> list[float]:
    """The share of a core while events come at RATE, with `count` of them there already."""
    lists: dict[str, list[Json]] = objects | {"warnings": [], "events": []}
    for index in range(count):
        item = event(index, about, START + index * 3000 / count)
        lists[feed_of(item)].append(item)
    news: dict[str, queue.Queue[Json]] = {"warnings": queue.Queue(), "events": queue.Queue()}

    class Handler(server.Handler):
        def feed(self, resource: str) -> str:
            path = unquote(self.path)
            return "warnings" if "type=Warning" in path else "" if "Killing" in path else resource

        def send_list(self, resource: str) -> None:
            items = lists.get(self.feed(resource), [])
            self.chunk(json.dumps({"metadata": {"resourceVersion": "1"}, "items": items}).encode())

        def send_events(self, resource: str) -> None:
            source = news.get(self.feed(resource), queue.Queue())
            while True:
                self.chunk(json.dumps({"type": "ADDED", "object": source.get()}).encode() + b"\n")

    http.server.ThreadingHTTPServer.request_queue_size = 64
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        command = [str(rolltop), "--server", f"http://127.0.0.1:{listener.server_port}", "-nprod"]
        with closing(Pane(command, ENV)) as pane:
            pane.wait_for(" 1 (healthy|degraded|failing)")
            pane.press("t")  # which has every event fetched, from then on
            pane.wait_for(r"\d: something has")
            pane.press("Escape")
            pane.wait_for("Conditions")
            shares = []
            # The first round is left out, since the lists may still load in it.
            for _ in range(1 + ROUNDS):
                cpu, began = pane.cpu(), time.monotonic()
                for step in range(RATE * SECONDS):
                    time.sleep(max(0, began + step / RATE - time.monotonic()))
                    item = event(count := count + 1, about, time.time())
                    news[feed_of(item)].put(item)
                shares.append((pane.cpu() - cpu) / (time.monotonic() - began))
            pane.press("t")
            pane.wait_for(rf"\b{count}: something has")
        listener.shutdown()
    return shares[1:]


def flood(rolltop: Path) -> None:
    header("events about", f"CPU with {FEW_EVENTS}", f"CPU with {MANY_EVENTS:,}", "ratio")
    for words, objects, about in [
        ("a Deployment and its ReplicaSet", workload(10), ["web", "web-1"]),
        ("10 unready pods", workload(10, ready=False), [f"web-1-{i}" for i in range(10)]),
        ("500 ready pods", workload(500), [f"web-1-{i}" for i in range(500)]),
    ]:
        few, many = (
            cpu_during_flood(rolltop, objects, about, n) for n in (FEW_EVENTS, MANY_EVENTS)
        )
        ratio = f"{number(median(many) / median(few))} x"
        row(words, spread(few, "%", 100), spread(many, "%", 100), ratio)
