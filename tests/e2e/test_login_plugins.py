"""Exec credential plugins, from commands and behind the live screen."""

import json
import os
import re
from pathlib import Path

import pytest

from harness import wait_until

GROUP = "client.authentication.k8s.io"
ANSWER = 'cat "$HERE/answer"\n'
ASK = 'stty -echo; printf "Password: " >&2; read -r word; test "$word" = quay && ' + ANSWER


class Plugin:
    """A shell script beside the kubeconfig. It notes each run's request in `runs`."""

    def __init__(self, login, script=ANSWER, version="v1beta1", cluster=None, **fields):
        self.folder = login.path.parent
        self.version = f"{GROUP}/{version}"
        program = self.folder / "get-token"
        program.write_text(f'#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >>"$HERE/runs"\n{script}')
        program.chmod(0o700)
        self.answer(token=login.token)
        spec = {
            "apiVersion": self.version,
            "command": "./get-token",
            "env": [{"name": "HERE", "value": self.folder}],
        }
        login.write({"exec": spec | fields}, cluster)

    def answer(self, name="answer", **status):
        reply = {"apiVersion": self.version, "kind": "ExecCredential", "status": status}
        (self.folder / name).write_text(json.dumps(reply))

    @property
    def runs(self):
        log = self.folder / "runs"
        lines = log.read_text().splitlines() if log.exists() else []
        return [json.loads(line) for line in lines if line]


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_a_plugin_is_asked_what_kubectl_asks(login, version):
    extension = {"name": f"{GROUP}/exec", "extension": {"audience": "shop"}}
    plugin = Plugin(
        login,
        'test "$1|$2" = "two words|" && ' + ANSWER,
        version,
        {"extensions": [extension], "tls-server-name": "api.lab.test"},
        args=["two words", ""],
        interactiveMode="IfAvailable",
        provideClusterInfo=True,
    )
    login.works()
    by_kubectl, by_rolltop = plugin.runs
    assert by_rolltop == by_kubectl


def test_a_plugin_on_the_path_gives_a_certificate(login):
    plugin = Plugin(login, command="get-token")
    certificate, key = login.certificate("me")
    plugin.answer(clientCertificateData=certificate.read_text(), clientKeyData=key.read_text())
    login.works(env={"PATH": f"{plugin.folder}:{os.environ['PATH']}"})


def test_a_token_flag_means_that_the_plugin_is_not_run(login):
    plugin = Plugin(login)
    login.works("--token", login.token)
    assert not plugin.runs


def test_failures(login):
    Plugin(login, command="not-installed", installHint="Run:\n  make not-installed")
    login.fails("not-installed was not found: Run: make not-installed")
    Plugin(login, "echo 'Your SSO session has expired' >&2; exit 255")
    login.fails("Your SSO session has expired")
    Plugin(login, f"echo {login.token}")
    login.fails("not JSON")
    Plugin(login, interactiveMode="Always")
    login.fails("needs a terminal")


def test_a_refused_token_is_renewed_once(login, rolltop):
    plugin = Plugin(login, ANSWER + 'cp "$HERE/next" "$HERE/answer"')
    plugin.answer(token="revoked")
    plugin.answer("next", token=login.token)
    login.rolltop_works()
    assert len(plugin.runs) == 2

    plugin.answer(token="revoked")
    plugin.answer("next", token="revoked")
    assert "revoked" not in rolltop("status", code=4).err
    assert len(plugin.runs) == 4


def test_a_command_lets_the_plugin_prompt(login, rolltop):
    plugin = Plugin(login, ASK)
    terminal = rolltop.screen("status")
    terminal.wait_for("Password:")
    terminal.type("quay\n")
    terminal.wait_for("web")
    assert terminal.wait_exit() == 0
    assert plugin.runs[0]["spec"]["interactive"]


def test_an_expired_token_is_renewed_behind_the_screen(login, rolltop):
    plugin = Plugin(login)
    plugin.answer(token=login.token, expirationTimestamp="2001-01-01T00:00:00Z")
    screen = rolltop.screen()
    screen.wait_for("web", "live")
    before = len(plugin.runs)
    wait_until(lambda: len(plugin.runs) > before, "the plugin to run again")
    login.ns.deployment("later", replicas=0)
    screen.wait_for("later", "live")


def test_a_slow_plugin_leaves_the_keys_working_and_ends_with_the_screen(login, rolltop):
    plugin = Plugin(login, 'echo $$ >"$HERE/pid"; exec sleep 3600')
    screen = rolltop.screen()
    noted = plugin.folder / "pid"
    pid = int(wait_until(lambda: noted.exists() and noted.read_text(), "the plugin to start"))
    screen.wait_for("rolltop")
    screen.keys("q")
    assert screen.wait_exit() == 0
    assert not Path(f"/proc/{pid}").exists()


@pytest.mark.parametrize("script", [ASK, f"exec </dev/tty 2>/dev/tty; {ASK}"], ids=["stdin", "tty"])
def test_the_screen_makes_way_for_a_prompt(login, rolltop, script):
    Plugin(login, script)
    screen = rolltop.screen()
    screen.wait_for("Password:")
    assert screen.variable("alternate_on") == "0"
    screen.type("quay\r")
    screen.wait_for("web", "live")
    screen.keys("q")
    assert screen.wait_exit() == 0
    assert "quay" not in screen.capture()


def test_ctrl_c_at_a_prompt_ends_only_the_plugin(login, rolltop):
    Plugin(login, ASK)
    screen = rolltop.screen(size=(200, 40))
    screen.wait_for("Password:")
    screen.keys("C-c")
    screen.wait_for(re.compile(r"get-token\s+was\s+ended\s+by\s+signal"))


def test_a_plugin_that_kuberc_refuses_is_not_run(login, rolltop):
    plugin = Plugin(login)
    head = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ncredentialPluginPolicy: "
    usual = rolltop.home / ".kube/kuberc"
    usual.parent.mkdir()
    usual.write_text(head + "DenyAll\n")
    assert f"{usual}:3: credentialPluginPolicy is DenyAll" in rolltop("status", code=4).err
    login.rolltop_works("--token", login.token)
    assert not plugin.runs
    other = rolltop.home / "other"
    other.write_text(
        f"{head}Allowlist\ncredentialPluginAllowlist:\n- command: {plugin.folder}/get-token\n"
    )
    login.rolltop_works("--kuberc", other)
    assert len(plugin.runs) == 1
