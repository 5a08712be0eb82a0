"""A real terminal: one pane of a private tmux server."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from .waiting import TIMEOUT, wait_until

CONFIG = """
set -g status off
set -g remain-on-exit on
set -gq remain-on-exit-format ''
set -s escape-time 0
"""

Pattern = str | re.Pattern[str]


def shows(text: str, pattern: Pattern) -> bool:
    return pattern in text if isinstance(pattern, str) else bool(pattern.search(text))


class Terminal:
    def __init__(
        self, command: list[str], env: dict[str, str], size: tuple[int, int], cwd: Path
    ) -> None:
        # Not under the test's folder, whose path may be too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="rolltop-tmux-"))
        (self.folder / "config").write_text(CONFIG)
        self.tmux(
            "-f",
            self.folder / "config",
            "new-session",
            "-d",
            "-c",
            cwd,
            "-x",
            size[0],
            "-y",
            size[1],
            "env",
            "-i",
            *(f"{k}={v}" for k, v in env.items()),
            *command,
        )
        self.pid = int(self.variable("pane_pid"))

    def tmux(self, *args: object, stdin: str = "") -> str:
        command = ["tmux", "-u", "-S", str(self.folder / "socket"), *map(str, args)]
        done = subprocess.run(
            command,
            input=stdin.encode(),
            capture_output=True,
            timeout=TIMEOUT,
            env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
        )
        assert done.returncode == 0, f"tmux {args}: {done.stderr!r}"
        return done.stdout.decode(errors="replace")

    def variable(self, name: str) -> str:
        """One of tmux's: alternate_on, cursor_flag, mouse_any_flag, pane_title, pane_tty..."""
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def capture(self, colours: bool = False) -> str:
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def line(self, pattern: Pattern) -> str:
        """Wait for a line that shows the pattern, and return the first."""
        return next(row for row in self.wait_for(pattern).splitlines() if shows(row, pattern))

    def keys(self, *names: str) -> None:
        """Press keys, by tmux's names: "j", "Enter", "Escape", "Tab", "C-c", "PageDown"."""
        self.tmux("send-keys", "--", *names)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def paste(self, text: str) -> None:
        """Paste as a terminal does: bracketed, if the program asked for that."""
        self.tmux("load-buffer", "-", stdin=text)
        self.tmux("paste-buffer", "-p")

    def click(self, column: int, row: int) -> None:
        """Press and release the left button on a cell, counted from 0."""
        self.type(f"\x1b[<0;{column + 1};{row + 1}M\x1b[<0;{column + 1};{row + 1}m")

    def wheel(self, column: int, row: int, down: bool = True) -> None:
        self.type(f"\x1b[<{65 if down else 64};{column + 1};{row + 1}M")

    def resize(self, columns: int, rows: int) -> None:
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def wait_for(self, *patterns: Pattern, timeout: float = TIMEOUT) -> str:
        """Wait until one screen shows every text or compiled pattern, and return it."""
        __tracebackhide__ = True

        def screen() -> str | None:
            text = self.capture()
            return text if all(shows(text, pattern) for pattern in patterns) else None

        return wait_until(screen, lambda: f"{patterns} on:\n{self.capture()}", timeout)

    def wait_gone(self, pattern: Pattern, timeout: float = TIMEOUT) -> None:
        __tracebackhide__ = True
        wait_until(
            lambda: not shows(self.capture(), pattern),
            lambda: f"{pattern!r} to leave:\n{self.capture()}",
            timeout,
        )

    @property
    def running(self) -> bool:
        return self.variable("pane_dead") != "1"

    def signal(self, number: int) -> None:
        os.kill(self.pid, number)

    def wait_exit(self, timeout: float = TIMEOUT) -> int:
        """Return the exit code, or minus the signal that ended the program."""

        def ending() -> str | None:
            if self.running:
                return None
            # tmux can miss SIGCHLD while it updates utmp, and then never collects the status.
            os.kill(int(self.variable("pid")), signal.SIGCHLD)
            killer = self.variable("pane_dead_signal")
            return f"-{killer}" if killer else self.variable("pane_dead_status")

        return int(wait_until(ending, lambda: f"the end of:\n{self.capture()}", timeout))

    def hang_up(self) -> None:
        """Take the terminal away, as a dropped ssh connection does."""
        self.tmux("kill-server")

    def close(self) -> int | None:
        """Ask the program to end first, so that leaks are found. Returns its exit code if known."""
        code = None
        with suppress(AssertionError, ProcessLookupError):
            if self.running:
                self.signal(signal.SIGHUP)
            code = self.wait_exit(timeout=5)
        with suppress(AssertionError):
            self.hang_up()
        shutil.rmtree(self.folder)
        return code
