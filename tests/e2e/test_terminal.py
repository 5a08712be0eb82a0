"""The terminal is left as it was found, however the program ends."""

import os
import re
import signal
import termios
from pathlib import Path

import pytest

from harness import wait_until


def state_of(terminal):
    descriptor = os.open(terminal.variable("pane_tty"), os.O_RDONLY | os.O_NOCTTY)
    try:
        modes = termios.tcgetattr(descriptor)
    finally:
        os.close(descriptor)
    flags = ("alternate_on", "cursor_flag", "mouse_any_flag", "mouse_sgr_flag")
    return modes, [terminal.variable(flag) for flag in flags]


def start(rolltop, tmp_path):
    """Run under sh, which unlike bash never mends the terminal's modes itself."""
    shell = rolltop.terminal(
        "sh", "-i", env={"PS1": "shell$ ", "ASAN_OPTIONS": "handle_segv=0", "BIN": rolltop.path}
    )
    shell.wait_for("shell$")
    found = state_of(shell)
    shell.type("ulimit -c 0; sh -c 'echo $$ >pid; exec $BIN'\r")
    shell.wait_for("● live")
    assert state_of(shell) != found
    return shell, found, int((tmp_path / "pid").read_text())


def expect_restored(shell, found):
    shell.wait_for(re.compile(r"^shell\$ *$", re.M))
    assert state_of(shell) == found
    # With bracketed paste left on, the shell would be handed the brackets too.
    shell.paste("echo ended with $?\n")
    return int(shell.line(re.compile(r"^ended with \d+", re.M)).split()[-1])


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_quitting(ns, rolltop, tmp_path, key):
    shell, found, _ = start(rolltop, tmp_path)
    shell.keys(key)
    assert expect_restored(shell, found) == 0


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGQUIT", "SIGSEGV", "SIGABRT"])
def test_signals_and_crashes(ns, rolltop, tmp_path, name):
    shell, found, pid = start(rolltop, tmp_path)
    os.kill(pid, signal.Signals[name])
    assert expect_restored(shell, found) == 128 + signal.Signals[name]


def test_suspend_and_resume(ns, rolltop, tmp_path):
    shell, found, _ = start(rolltop, tmp_path)
    running = state_of(shell)
    shell.keys("C-z")
    expect_restored(shell, found)
    ns.deployment("web", replicas=0)
    shell.resize(90, 30)
    shell.type("fg\r")
    shell.wait_for("deploy/web", re.compile("^╭.{88}╮$", re.M))
    assert state_of(shell) == running
    shell.keys("q")
    shell.wait_gone("Rollouts")
    assert state_of(shell) == found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("wrapper", ["exec $BIN", "trap '' HUP; $BIN; true"])
def test_a_hang_up_ends_the_program(ns, rolltop, tmp_path, wrapper):
    """In the second case the shell outlives the terminal, so no signal reaches the program."""
    script = wrapper.replace("$BIN", "sh -c 'echo $$ >pid; exec $BIN'")
    screen = rolltop.terminal("sh", "-c", script, env={"BIN": rolltop.path})
    screen.wait_for("● live")
    pid = int((tmp_path / "pid").read_text())
    screen.hang_up()
    wait_until(lambda: not is_running(pid), "the program to end")


def test_a_terminal_that_cannot_draw_is_refused(ns, rolltop):
    screen = rolltop.screen(env={"TERM": "dumb"})
    screen.wait_for("rolltop status")
    assert screen.wait_exit() == 2


def test_an_unknown_terminal_is_taken_for_xterm(ns, rolltop):
    rolltop.screen(env={"TERM": "newer-than-this-host"}).wait_for("● live", "Rollouts")


def test_keys_work_after_a_file_was_read_from_standard_input(ns, rolltop, tmp_path):
    ns.deployment("web", replicas=1)
    (tmp_path / "saved").write_text(ns.kubectl("get", "deploy,rs,pods", "-o", "yaml"))
    screen = rolltop.terminal("sh", "-c", "cat saved | $BIN --from -", env={"BIN": rolltop.path})
    screen.wait_for("read-only", "deploy/web")
    screen.keys("q")
    assert screen.wait_exit() == 0
