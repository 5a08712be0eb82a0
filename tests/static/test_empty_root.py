"""The static program, in a root that holds only it and a kubeconfig. These tests need root."""

import json
import shutil
from pathlib import Path

import pytest

from harness import Login
from harness.login import encoded

NO_CA = {"certificate-authority-data": None}
ENV = {"KUBECONFIG": "/kube/config", "HOME": None}


class EmptyRoot:
    def __init__(self, ns, rolltop, path):
        path.mkdir()
        shutil.copy(rolltop.path, path / "rolltop")
        self.path = path
        self.login = Login(ns, rolltop, path)
        self.program = rolltop
        rolltop.path = Path(shutil.which("chroot", path="/usr/sbin:/sbin:/usr/bin") or "chroot")

    def put(self, name, content):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(content)

    def run(self, *args, code=0, **env):
        return self.program(self.path, "/rolltop", *args, code=code, env=ENV | env)

    def screen(self, **env):
        return self.program.screen(self.path, "/rolltop", env=ENV | env)

    def connects(self, **env):
        assert [w["name"] for w in self.run("status", "-ojson", **env).json["workloads"]] == ["web"]


@pytest.fixture
def root(ns, rolltop, tmp_path):
    return EmptyRoot(ns, rolltop, tmp_path / "root")


def test_it_scales_and_waits(root, ns):
    root.run("scale", "web", "--replicas=2")
    root.run("wait", "web")
    assert ns.get("deploy/web")["status"]["availableReplicas"] == 2


@pytest.mark.parametrize("key", ["ec", "rsa:2048"])
def test_a_client_certificate(root, key):
    certificate, secret = map(encoded, root.login.certificate("me", key))
    root.login.write({"client-certificate-data": certificate, "client-key-data": secret})
    root.connects()


def test_a_host_name(root, lab):
    root.put("etc/hosts", b"127.0.0.1 api.lab.test\n")
    server = {"server": f"https://api.lab.test:{lab.port}"}
    root.login.write(cluster=server)
    root.connects()


def test_the_systems_authorities(root, lab):
    root.login.write(cluster=NO_CA)
    assert "/etc/ssl/certs/ca-certificates.crt" in root.run("status", code=4).err
    root.put("elsewhere.crt", (lab.root / "ca.crt").read_bytes())
    root.connects(SSL_CERT_FILE="/elsewhere.crt")
    root.put("etc/ssl/certs/ca-certificates.crt", (lab.root / "ca.crt").read_bytes())
    root.connects()


def test_a_file_in_utf_16(root, ns):
    root.put("saved.json", json.dumps(ns.get("deploy")).encode("utf-16"))
    assert "deploy/web" in root.run("status", "--from", "/saved.json").out


@pytest.mark.parametrize("term", ["tmux-256color", "screen-256color", "xterm-kitty"])
def test_the_live_screen(root, ns, term):
    screen = root.screen(TERM=term, LANG="en_US.UTF-8")
    screen.wait_for("web", "✓ Healthy", "● live", "╭")
    assert "\x1b[38;5;" in screen.capture(colours=True)
    ns.kubectl("scale", "deploy/web", "--replicas=3")
    screen.wait_for("3 of 3 pods available")
    screen.keys("q")
    assert screen.wait_exit() == 0


def test_the_live_screen_in_ascii(root):
    assert root.screen(LANG="C").wait_for("web", "* Healthy", "live").isascii()
