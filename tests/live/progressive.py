"""An Argo Rollout and a Flagger Canary, each named web, under their real controllers."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import standins
from controllers import folder, measures
from harness import Namespace, wait_until
from kube import Json

# Flagger takes one step in ten seconds at most.
SLOW = 240.0


def service(name: str) -> Json:
    spec = {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8080}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def ingress(backend: str) -> Json:
    to = {"service": {"name": backend, "port": {"number": 80}}}
    paths = [{"path": "/", "pathType": "Prefix", "backend": to}]
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": {"name": "web", "annotations": {"kubernetes.io/ingress.class": "nginx"}},
        "spec": {"rules": [{"host": "web.test", "http": {"paths": paths}}]},
    }


class Steered:
    target: str
    path: str

    def __init__(self, ns: Namespace) -> None:
        self.ns = ns
        self.rolltop = ns.rolltop
        self.measures, self.gates = measures(ns.lab.root)

    def read(self) -> Json:
        return self.ns.lab.call("GET", self.path)

    def status(self) -> Json:
        return self.read().get("status", {})

    def until(self, condition: Callable[[], Any], what: str) -> Any:
        return wait_until(condition, lambda: f"{what}: {self.status()}", SLOW)

    def look(self) -> Json:
        return self.ns.workload(self.target)

    def ingress_weight(self) -> int:
        (found,) = (i for i in self.ns.get("ingress")["items"] if i["metadata"]["name"] != "web")
        return int(found["metadata"]["annotations"]["nginx.ingress.kubernetes.io/canary-weight"])

    @contextmanager
    def recorded(self, path: Path) -> Iterator[None]:
        """The recordings in tests/fixtures/live are copies of these."""
        recorder = self.rolltop.spawn("record", path)
        recorder.wait_for("Recording")
        yield
        state = self.look()["state"]

        def caught_up() -> bool:
            found = self.rolltop("status", "-o", "json", "--from", path).json["workloads"]
            return [each["state"] for each in found] == [state]

        self.until(caught_up, "the recording")
        recorder.signal()
        recorder.wait(None)


class Rollout(Steered):
    target = "ro/web"

    def __init__(self, ns: Namespace) -> None:
        super().__init__(ns)
        self.path = f"/apis/{standins.ARGO}/namespaces/{ns}/rollouts/web"

    def create(self, strategy: Json, **spec: Any) -> None:
        for name in ("live", "next"):
            self.ns.apply(service(name))
        if "trafficRouting" in strategy.get("canary", {}):
            self.ns.apply(ingress("live"))
        if "workloadRef" not in spec:
            spec["template"] = standins.template("web", "v1")
        spec = {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}} | spec
        head = {"apiVersion": standins.ARGO, "kind": "Rollout", "metadata": {"name": "web"}}
        self.ns.apply(head | {"spec": spec | {"strategy": strategy}})
        self.reaches("Healthy")

    def analysis(self, name: str, value: int, **metric: Any) -> Json:
        """It passes if the value is below 5. Returns what refers to it."""
        web = {"url": f"{self.measures}/value/{value}", "jsonPath": "{$.value}"}
        metric |= {"name": "errors", "successCondition": "result < 5", "provider": {"web": web}}
        head = {"apiVersion": standins.ARGO, "kind": "AnalysisTemplate", "metadata": {"name": name}}
        self.ns.apply(head | {"spec": {"metrics": [metric]}})
        return {"templates": [{"templateName": name}]}

    def plugin(self, *args: str) -> subprocess.CompletedProcess[str]:
        command = [str(folder() / "kubectl-argo-rollouts"), *args, "-n", str(self.ns)]
        env = {"KUBECONFIG": str(self.ns.lab.root / "admin.kubeconfig")}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=SLOW)

    def release(self, tag: str, **spec: Any) -> None:
        """Without rolltop."""
        spec["template"] = standins.template("web", tag)
        self.ns.lab.call("PATCH", self.path, {"spec": spec})

    def reaches(self, phase: str, **fields: Any) -> None:
        def there() -> bool:
            found = self.read()
            wanted = fields | {"observedGeneration": str(found["metadata"]["generation"])}
            return (wanted | {"phase": phase}).items() <= found.get("status", {}).items()

        self.until(there, f"{phase} {fields}")

    def ever(self, recording: Path, generation: int, **status: Any) -> bool:
        """Whether the Rollout had such a status at that generation."""
        entries = map(json.loads, recording.read_text().splitlines())
        return any(
            entry["object"]["metadata"]["generation"] == generation
            and status.items() <= entry["object"]["status"].items()
            for entry in entries
            if entry.get("resource") == "rollouts" and entry["entry"] == "put"
        )

    def by_the_plugin(self) -> Json:
        text = self.plugin("get", "rollout", "web", "--no-color").stdout.split("\n\n")[0]
        pairs = (line.partition(":") for line in text.splitlines())
        return {key.strip(): value.strip() for key, _, value in pairs}

    def agrees(self, state: str) -> Json:
        """Wait until rolltop gives this state, and says all else as the plugin does."""
        phases = {"aborted": "Degraded", "failed": "Degraded", "failing": "Progressing"}
        seen: list[object] = []

        def same() -> Json | None:
            ours, theirs = self.look(), self.by_the_plugin()
            counts = ours["replicas"]
            want = {k.title(): str(counts[k]) for k in ("desired", "current", "updated")}
            want["Available"] = str(counts["available"])
            if "Message" in theirs:
                want["Message"] = ours["message"]
            if (canary := ours["canary"]) and canary["steps"]:
                want["Step"] = f"{canary['step']}/{canary['steps']}"
                want |= {"SetWeight": str(canary["setWeight"])}
                want |= {"ActualWeight": str(canary["actualWeight"])}
            seen[:] = [ours["state"], want, theirs]
            phase = theirs["Status"].endswith(phases.get(state, state.title()))
            return (
                ours
                if ours["state"] == state and phase and want.items() <= theirs.items()
                else None
            )

        return wait_until(same, lambda: f"{state}, as the plugin has it: {seen}")

    def pods(self) -> list[str]:
        """The tag of each pod that is not stopping."""
        pods = self.ns.lab.call("GET", self.ns.path("pods"))["items"]
        staying = (pod for pod in pods if "deletionTimestamp" not in pod["metadata"])
        return sorted(pod["spec"]["containers"][0]["image"].split(":")[1] for pod in staying)

    def runs(self, *tags: str) -> None:
        wait_until(lambda: self.pods() == sorted(tags), lambda: f"{tags}, not {self.pods()}")

    def served(self) -> str:
        """The tag that the Service `live` selects."""
        selector = self.ns.lab.call("GET", self.ns.path("services/live"))["spec"]["selector"]
        path = self.ns.path(f"replicasets/web-{selector['rollouts-pod-template-hash']}", "apps")
        pod = self.ns.lab.call("GET", path)["spec"]["template"]["spec"]
        return str(pod["containers"][0]["image"].split(":")[1])


class Canary(Steered):
    target = "canary/web"

    def __init__(self, ns: Namespace) -> None:
        super().__init__(ns)
        self.path = f"/apis/flagger.app/v1beta1/namespaces/{ns}/canaries/web"

    def create(self, analysis: Json, container: Json | None = None, **spec: Any) -> None:
        self.ns.deployment("web", container=container)
        self.measure(0)
        metric = {"name": "errors", "templateRef": {"name": "errors"}, "thresholdRange": {"max": 5}}
        if spec.get("provider") == "nginx":
            self.ns.apply(ingress("web"))
            spec["ingressRef"] = {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress"}
            spec["ingressRef"]["name"] = "web"
        spec = {"provider": "kubernetes", "service": {"port": 80, "targetPort": 8080}} | spec
        spec["targetRef"] = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
        spec["analysis"] = {"interval": "10s", "threshold": 2, "metrics": [metric]} | analysis
        head = {"apiVersion": "flagger.app/v1beta1", "kind": "Canary", "metadata": {"name": "web"}}
        self.ns.apply(head | {"spec": spec})
        self.reaches("Initialized")

    def measure(self, value: int) -> None:
        """The check passes if the value is at most 5."""
        spec = {"provider": {"type": "prometheus", "address": self.measures}, "query": str(value)}
        head = {"apiVersion": "flagger.app/v1beta1", "kind": "MetricTemplate"}
        self.ns.apply(json.dumps(head | {"metadata": {"name": "errors"}, "spec": spec}))

    def gate(self, kind: str) -> Json:
        """A webhook that refuses until `open` is called."""
        return {"name": kind, "type": kind, "url": f"{self.measures}/open/{self.ns}-{kind}"}

    def open(self, kind: str) -> None:
        (self.gates / f"{self.ns}-{kind}").touch()

    def reaches(self, phase: str, **fields: Any) -> None:
        wanted = fields | {"phase": phase}
        self.until(lambda: wanted.items() <= self.status().items(), str(wanted))

    def primary(self) -> tuple[str, int]:
        spec = self.ns.read("web-primary")["spec"]
        return spec["template"]["spec"]["containers"][0]["image"].split(":")[1], spec["replicas"]
