"""What a simulated kubelet does with one container: a real one's steps, on a faster clock.

A word in the image's tag picks the fate (see README.md). Each life is a generator that changes the
container's status and yields how many seconds pass before its next step.
"""

import time
from collections.abc import Iterator
from itertools import count
from typing import Protocol

from kube import Json

SLOW_SECONDS = 20
RUN_SECONDS = 1
# The real kubelet waits 10 s, 20 s and so on up to five minutes.
BACKOFFS = [2, 4, 6]
RUNC = "OCI runtime create failed: runc create failed: unable to start container process"
CRASH_LOG = [
    "\x1b[31mFATAL\x1b[0m DATABASE_URL is not set",
    "INFO flushing metrics",
    "INFO shutdown complete",
]

Life = Iterator[float]


class Host(Protocol):
    """The pod that a container is in."""

    json: Json

    def event(self, reason: str, message: str, path: str = "", warning: bool = True) -> None: ...
    def lacks(self, resource: str, name: str) -> bool: ...


def stamp(at: float | None = None) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


def backoff(tries: int) -> int:
    return BACKOFFS[min(tries, len(BACKOFFS)) - 1]


class Container:
    def __init__(self, pod: Host, spec: Json, init: bool, waits: str) -> None:
        self.pod, self.spec, self.name = pod, spec, spec["name"]
        self.path = f"spec.{'initContainers' if init else 'containers'}{{{self.name}}}"
        self.tag = spec["image"].partition("@")[0].rpartition(":")[2]
        policy = pod.json["spec"]["restartPolicy"]
        self.sidecar = init and "restartPolicy" in spec
        self.runs_once = not self.sidecar and (init or policy != "Always")
        self.restarts = self.sidecar or policy != "Never"
        self.init = init
        self.status: Json = {
            "name": self.name,
            "image": spec["image"],
            "imageID": "",
            "restartCount": 0,
            "lastState": {},
            "state": {},
        }
        self.wait(waits)

    def event(self, reason: str, message: str, warning: bool = True) -> None:
        self.pod.event(reason, message, self.path, warning)

    def become(self, state: str, fields: Json, ready: bool = False) -> None:
        if "terminated" in self.status["state"]:
            self.status["lastState"] = self.status["state"]
        self.status |= {"state": {state: fields}, "ready": ready, "started": state == "running"}

    def wait(self, reason: str, message: str | None = None) -> None:
        self.become("waiting", {"reason": reason, **({"message": message} if message else {})})

    def start(self, ready: bool) -> None:
        self.become("running", {"startedAt": stamp()}, ready)

    def end(self, code: int, reason: str = "", **more: str) -> None:
        began = self.status["state"].get("running", {}).get("startedAt", stamp())
        fields = {"exitCode": code, "reason": reason or ("Error" if code else "Completed")}
        self.become("terminated", fields | {"startedAt": began, "finishedAt": stamp()} | more)

    @property
    def exit_code(self) -> int | None:
        return self.status["state"].get("terminated", {}).get("exitCode")

    @property
    def lets_the_next_start(self) -> bool:
        return self.status["started"] if self.sidecar else self.exit_code == 0

    def log(self, pod_name: str, previous: bool, timestamps: bool) -> list[str]:
        # The run before the one that has just ended is already collected.
        if previous and self.exit_code is not None:
            return ["unable to retrieve container logs for containerd://0123456789abcdef"]
        lines = CRASH_LOG if "crash" in self.tag else ["listening on :8080"]
        for variable in self.spec.get("env", []):
            if variable["name"] == "LAB_PRINTS":
                lines = variable["value"].splitlines()
        lines = [f"starting {self.name} in {pod_name}", *lines]
        if not timestamps:
            return lines
        runs = [*self.status["state"].values(), *self.status["lastState"].values()]
        began = next((run["startedAt"] for run in runs if "startedAt" in run), stamp())
        return [f"{began[:-1]}.{number:09}Z {line}" for number, line in enumerate(lines)]

    def life(self) -> Life:
        yield from self.pull()
        yield from self.create()
        for exits in count(1):
            yield from self.run()
            if self.exit_code is None or not self.restarts:
                return
            if self.runs_once and self.exit_code == 0:
                self.status["ready"] = self.init
                return
            yield from self.back_off(exits)
            self.status["restartCount"] += 1

    def pull(self) -> Life:
        image = self.spec["image"]
        answer = (
            f'rpc error: code = NotFound desc = failed to pull and unpack image "{image}": '
            f'failed to resolve reference "{image}": {image}: not found'
        )
        for tries in count(1):
            if "missing" not in self.tag and self.pod.lacks("configmaps", "lab-no-registry"):
                return
            self.event("Failed", f'Failed to pull image "{image}": {answer}')
            self.event("Failed", "Error: ErrImagePull")
            self.wait("ErrImagePull", answer)
            yield 2
            self.event("Failed", "Error: ImagePullBackOff")
            self.wait(
                "ImagePullBackOff", f'Back-off pulling image "{image}": ErrImagePull: {answer}'
            )
            yield backoff(tries)

    def config_error(self) -> str | None:
        for source in self.spec.get("envFrom", []):
            for key, word in (("configMapRef", "configmap"), ("secretRef", "secret")):
                ref = source.get(key)
                if ref and not ref.get("optional") and self.pod.lacks(word + "s", ref["name"]):
                    return f'{word} "{ref["name"]}" not found'
        return None

    def create(self) -> Life:
        while problem := self.config_error():
            self.event("Failed", f"Error: {problem}")
            self.wait("CreateContainerConfigError", problem)
            yield BACKOFFS[0]

    def run(self) -> Life:
        """One run. It leaves the container terminated, or else running for good."""
        # With no readiness probe, a container counts as ready for as long as it runs.
        unprobed = "readinessProbe" not in self.spec and not (self.init and self.runs_once)
        if "nocommand" in self.tag:
            yield from self.fail_to_start()
        elif "badhook" in self.tag:
            yield from self.fail_hook()
        elif any(word in self.tag for word in ("crash", "oom", "lastwords")):
            self.start(unprobed)
            yield RUN_SECONDS
            if "lastwords" in self.tag:
                self.end(3, message="licence key expired\n")
            else:
                self.end(*((137, "OOMKilled") if "oom" in self.tag else (1, "Error")))
        elif self.runs_once:
            self.start(unprobed)
            yield SLOW_SECONDS if "slow" in self.tag else 0 if self.init else RUN_SECONDS
            self.end(0)
        else:
            yield from self.serve()

    def fail_to_start(self) -> Life:
        message = (
            f"failed to create containerd task: failed to create shim task: {RUNC}: "
            'exec: "/app/server": stat /app/server: no such file or directory: unknown'
        )
        self.event("Failed", f"Error: {message}")
        self.end(128, "StartError", startedAt=stamp(0), message=message)
        ended = self.status["state"]
        self.wait("RunContainerError", message)
        yield RUN_SECONDS
        self.status["state"] = ended

    def fail_hook(self) -> Life:
        self.event("FailedPostStartHook", "PostStartHook failed")
        self.event("Killing", "FailedPostStartHook", warning=False)
        self.end(0)
        ended = self.status["state"]
        self.wait(
            "PostStartHookError",
            f'Exec lifecycle hook ([register]) for Container "{self.name}" failed - error: '
            "command 'register' exited with 7: cannot register\n, "
            'message: "cannot register\\n"',
        )
        yield RUN_SECONDS
        self.status["state"] = ended

    def serve(self) -> Life:
        self.start(ready=not any(word in self.tag for word in ("slow", "unready")))
        while "unready" in self.tag:
            self.event(
                "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503"
            )
            yield self.spec.get("readinessProbe", {}).get("periodSeconds", 10)
        if "slow" in self.tag:
            yield SLOW_SECONDS
            self.status["ready"] = True
        probe = self.spec.get("livenessProbe")
        if "deadlock" in self.tag and probe:
            for _ in range(probe["failureThreshold"]):
                yield probe["periodSeconds"]
                self.event(
                    "Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 404"
                )
            words = f"Container {self.name} failed liveness probe, will be restarted"
            self.event("Killing", words, warning=False)
            yield RUN_SECONDS
            self.end(0)

    def back_off(self, exits: int) -> Life:
        """The first restart is at once. Later ones stay terminated a while, and then back off."""
        if exits == 1:
            yield 0.2
            return
        seconds = backoff(exits - 1)
        who = "{name}_{namespace}({uid})".format(**self.pod.json["metadata"])
        self.event("BackOff", f"Back-off restarting failed container {self.name} in pod {who}")
        yield 1
        self.wait(
            "CrashLoopBackOff",
            f"back-off {seconds}s restarting failed container={self.name} pod={who}",
        )
        yield seconds - 1
