"""Run the built program in a clean environment, and fail on any sanitizer report."""

import json
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .terminal import Terminal
from .waiting import TIMEOUT, wait_until

ROOT = Path(__file__).resolve().parents[3]
SANITIZER_EXIT = 99

Env = Mapping[str, object]  # a value of None unsets the variable


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        return json.loads(self.out)


class Process:
    """A run in the background. `out` and `err` hold what it has printed so far."""

    def __init__(
        self, command: list[str], env: dict[str, str], stem: Path, stdin: str | bytes, cwd: Path
    ) -> None:
        self.stem = stem
        stem.with_suffix(".in").write_bytes(stdin.encode() if isinstance(stdin, str) else stdin)
        with (
            stem.with_suffix(".in").open("rb") as source,
            stem.with_suffix(".out").open("wb") as out,
            stem.with_suffix(".err").open("wb") as err,
        ):
            self.child = subprocess.Popen(
                command,
                env=env,
                cwd=cwd,
                stdin=source,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def out(self) -> str:
        return self.stem.with_suffix(".out").read_bytes().decode(errors="replace")

    @property
    def err(self) -> str:
        return self.stem.with_suffix(".err").read_bytes().decode(errors="replace")

    @property
    def running(self) -> bool:
        return self.child.poll() is None

    def wait_for(self, text: str, timeout: float = TIMEOUT) -> None:
        wait_until(
            lambda: text in self.out or text in self.err,
            lambda: f"{text!r} in:\n{self.out}{self.err}",
            timeout,
        )

    def signal(self, number: int = signal.SIGTERM) -> None:
        self.child.send_signal(number)

    def wait(self, code: int | None = 0, timeout: float = TIMEOUT) -> Result:
        """Wait for the end, and expect this exit code unless it is None."""
        __tracebackhide__ = True
        try:
            result = Result(self.child.wait(timeout), self.out, self.err)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"no end after {timeout:g} s:\n{self.out}{self.err}") from None
        assert result.code != SANITIZER_EXIT, f"a sanitizer stopped the program:\n{result.err}"
        assert code in (None, result.code), f"exit {result.code}:\n{result.out}{result.err}"
        return result


class Rolltop:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = Path(os.environ.get("ROLLTOP_BIN", ROOT / "build/asan/rolltop")).resolve()
        self.home = folder / "home"
        self.home.mkdir()
        sanitizer = f"exitcode={SANITIZER_EXIT}:log_path={folder}/sanitizer"
        self.env: dict[str, object] = {
            "PATH": os.environ["PATH"],
            "HOME": self.home,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "ASAN_OPTIONS": sanitizer,
            "UBSAN_OPTIONS": sanitizer + ":print_stacktrace=1",
        }
        self.processes: list[Process] = []
        self.terminals: list[Terminal] = []

    def environment(self, extra: Env | None = None) -> dict[str, str]:
        return {k: str(v) for k, v in {**self.env, **(extra or {})}.items() if v is not None}

    def spawn(
        self,
        *args: object,
        env: Env | None = None,
        stdin: str | bytes = "",
        cwd: Path | None = None,
        through: Sequence[str] = (),
    ) -> Process:
        """`through` is a command that starts it, such as nohup."""
        stem = self.folder / f"run{len(self.processes)}"
        command = [*through, str(self.path), *map(str, args)]
        self.processes.append(
            Process(command, self.environment(env), stem, stdin, cwd or self.folder)
        )
        return self.processes[-1]

    def __call__(
        self,
        *args: object,
        code: int | None = 0,
        env: Env | None = None,
        stdin: str | bytes = "",
        cwd: Path | None = None,
        timeout: float = TIMEOUT,
    ) -> Result:
        """Run to the end, and expect this exit code unless it is None."""
        __tracebackhide__ = True
        return self.spawn(*args, env=env, stdin=stdin, cwd=cwd).wait(code, timeout)

    def terminal(
        self, *command: object, size: tuple[int, int] = (120, 40), env: Env | None = None
    ) -> Terminal:
        """Run any command in a terminal of (columns, rows)."""
        variables = self.environment({"TERM": "tmux-256color", **(env or {})})
        self.terminals.append(Terminal(list(map(str, command)), variables, size, self.folder))
        return self.terminals[-1]

    def screen(
        self, *args: object, size: tuple[int, int] = (120, 40), env: Env | None = None
    ) -> Terminal:
        return self.terminal(self.path, *args, size=size, env=env)

    def shell(self, size: tuple[int, int] = (120, 40), env: Env | None = None) -> Terminal:
        """An interactive bash, with job control and the program on its PATH."""
        path = f"{self.path.parent}:{self.env['PATH']}"
        shell = self.terminal(
            "bash",
            "--norc",
            "--noprofile",
            size=size,
            env={"PS1": "shell$ ", "PATH": path, **(env or {})},
        )
        shell.wait_for("shell$")
        return shell

    def close(self) -> None:
        codes = [terminal.close() for terminal in self.terminals]
        for process in self.processes:
            process.child.kill()
            codes.append(process.child.wait())
        reports = [path.read_text(errors="replace") for path in self.folder.glob("sanitizer.*")]
        assert not reports, "\n".join(reports)
        assert SANITIZER_EXIT not in codes, "a sanitizer stopped the program"
