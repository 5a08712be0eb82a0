"""A program in a tmux pane, with the times at which its screen changes and what it costs."""

import os
import queue
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

COLUMNS, ROWS = 200, 60


def process_cpu(pid: int) -> float:
    """Seconds of CPU so far, over all threads: the process's clock, as Linux numbers it."""
    return time.clock_gettime(~pid << 3 | 2)


class Pane:
    """Talks to tmux in control mode, so that neither a key nor a look starts a process."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="rolltop-bench-")
        self.replies: queue.Queue[tuple[float, str]] = queue.Queue()
        self.drawn = threading.Event()
        self.drawn_at = 0.0
        variables = [f"{key}={value}" for key, value in env.items()]
        # It waits at `read`, so that starting tmux is not counted against it.
        script = f"echo ready; read go; exec {shlex.join(command)}"
        self.tmux = subprocess.Popen(
            ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket", "-C"]
            + ["new-session", "-x", str(COLUMNS), "-y", str(ROWS)]
            + ["env", "-i", "TERM=tmux-256color", "LANG=C.UTF-8", *variables, "sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        threading.Thread(target=self.listen, daemon=True).start()
        self.replies.get(timeout=30)
        self.ask(f"refresh-client -C {COLUMNS},{ROWS}")
        self.pid = int(self.ask("display-message -p '#{pane_pid}'")[1])
        self.wait_for("ready")
        self.started = self.press("Enter")

    def listen(self) -> None:
        assert self.tmux.stdout
        block: list[str] | None = None
        for line in self.tmux.stdout:
            if block is None and line.startswith("%output"):
                self.drawn_at = time.monotonic()
                self.drawn.set()
            elif block is None and line.startswith("%begin"):
                block = []
            elif block is not None and line.startswith(("%end", "%error")):
                self.replies.put((self.drawn_at, "".join(block)))
                block = None
            elif block is not None:
                block.append(line)

    def ask(self, command: str) -> tuple[float, str]:
        """Returns when the program last drew before the answer, and the answer."""
        assert self.tmux.stdin
        self.tmux.stdin.write(command + "\n")
        self.tmux.stdin.flush()
        return self.replies.get(timeout=30)

    def press(self, key: str) -> float:
        moment = time.monotonic()
        self.ask(f"send-keys '{key}'")
        return moment

    def shows(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.ask("capture-pane -p")[1]))

    def wait_for(self, pattern: str, present: bool = True, timeout: float = 120) -> float:
        """Returns the moment at which the pattern was drawn, or went."""
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            self.drawn.clear()
            moment, screen = self.ask("capture-pane -p")
            if bool(re.search(pattern, screen)) == present:
                return max(moment, self.drawn_at)
            self.drawn.wait(1)
        raise TimeoutError(f"no {pattern!r} on:\n{screen}")

    def cpu(self) -> float:
        return process_cpu(self.pid)

    def memory(self, field: str = "VmHWM") -> float:
        """In MiB. VmHWM is the peak resident size, and VmRSS the present one."""
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) / 1024

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)
        self.tmux.wait(30)
        self.folder.cleanup()
