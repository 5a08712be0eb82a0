"""Each way of logging in, checked against what kubectl does with the same configuration."""

import base64
import json
import shutil
import ssl
import time
from contextlib import closing

import pytest

from harness import Gateway, Link, wait_until
from harness.login import encoded

NO_CA = {"certificate-authority-data": None}
REFUSED = "does not accept these credentials"


def test_no_configuration_guesses_no_address(rolltop):
    assert "no kubeconfig found" in rolltop("status", code=4).err
    assert "No such file" in rolltop("status", "--kubeconfig", "absent", code=4).err


def test_flag_then_variable_then_home(login, rolltop):
    (rolltop.home / ".kube").mkdir()
    shutil.copy(login.path, rolltop.home / ".kube/config")
    login.write({"token": "wrong"})
    login.works(env={"KUBECONFIG": None})
    login.works(env={"KUBECONFIG": ""})
    login.fails(REFUSED)
    login.works("--kubeconfig", rolltop.home / ".kube/config")


def test_a_list_merges_with_the_first_file_winning(login, tmp_path):
    good = login.config()
    (tmp_path / "first").write_text(json.dumps({"users": good["users"], "clusters": None}))
    (tmp_path / "empty").touch()
    login.write({"token": "wrong", "as": "nobody"})
    before = login.path.read_bytes()
    login.works(env={"KUBECONFIG": f":first:absent:empty:{login.path}"})
    login.fails(REFUSED, env={"KUBECONFIG": f"{login.path}:first"})
    assert login.path.read_bytes() == before


def test_context_cluster_and_user_flags(login):
    config = login.config({"token": "wrong"})
    config["users"].append({"name": "good", "user": {"token": login.token}})
    config["contexts"].append({"name": "other", "context": {"cluster": "c", "user": "good"}})
    login.path.write_text(json.dumps(config))
    login.works("--user", "good", "--cluster", "c")
    login.works("--context", "other", "-n", login.ns)
    login.works("--token", login.token)
    login.fails("(it has other, x)", "--context", "typo")


def test_flags_alone_are_enough(login):
    lab = login.lab
    flags = ["--server", lab.server, "--certificate-authority", lab.root / "ca.crt", "-n", login.ns]
    login.works(*flags, "--token", login.token, env={"KUBECONFIG": None})
    pair = [
        "--client-certificate",
        lab.root / "client.crt",
        "--client-key",
        lab.root / "client.key",
    ]
    login.works(*flags, *pair, env={"KUBECONFIG": None})


def test_a_token_file_is_relative_and_beats_an_inline_token(login):
    login.path.with_name("token").write_text(login.token + "\n")
    login.write({"tokenFile": "token"})
    login.works()
    login.write({"tokenFile": "token", "token": "wrong"})
    login.works()
    login.write({"tokenFile": "absent"})
    login.fails("absent: No such file")


def test_a_token_file_that_rotates_is_read_again_on_401(login, rolltop):
    token = login.path.with_name("token")
    token.write_text("about-to-expire")
    with closing(Gateway(login.lab)) as gateway:
        login.write({"tokenFile": "token"}, {"server": gateway.url})
        held = gateway.hold()
        run = rolltop.spawn("status", "-o", "json")
        wait_until(lambda: held.hits, "a request with the old token")
        token.write_text(login.token)
        held.clear()
        assert run.wait().json["workloads"][0]["name"] == "web"


@pytest.mark.parametrize("key", ["ec", "rsa:2048"])
def test_client_certificates(login, key):
    certificate, pkcs8 = login.certificate("me", key)
    shutil.copy(login.lab.root / "ca.crt", login.path.parent)
    login.write(
        {"client-certificate": "me.crt", "client-key": "me.key"},
        NO_CA | {"certificate-authority": "ca.crt"},
    )
    login.works()
    older = pkcs8.with_name("older.key")
    login.openssl("pkey", "-traditional", "-in", pkcs8, "-out", older)
    login.write(
        {"client-certificate-data": encoded(certificate), "client-key-data": encoded(older)}
    )
    login.works()


def test_a_certificate_chain_and_a_key_that_does_not_fit(login):
    middle, other_key = login.certificate("middle", authority=True)
    leaf, key = login.certificate("me", issuer=middle)
    leaf.write_text(leaf.read_text() + middle.read_text())
    login.write({"client-certificate": leaf, "client-key": key})
    login.works()
    login.write({"client-certificate": leaf, "client-key": other_key})
    login.fails("the client certificate or its key cannot be used")


def test_the_system_is_trusted_only_without_a_ca(login, tmp_path):
    folder = tmp_path / "system"
    folder.mkdir()
    shutil.copy(login.lab.root / "ca.crt", folder)
    login.openssl("rehash", folder)
    system = {"SSL_CERT_FILE": folder / "ca.crt", "SSL_CERT_DIR": folder}
    login.write(cluster=NO_CA)
    login.fails("is not trusted")
    login.works(env=system | {"SSL_CERT_FILE": None})
    login.works(env=system | {"SSL_CERT_DIR": None})
    stranger, _ = login.certificate("stranger", authority=True)
    login.write(cluster={"certificate-authority-data": encoded(stranger)})
    login.fails("is not trusted", env=system)
    login.works("--insecure-skip-tls-verify")


def test_insecure_skip_tls_verify(login):
    login.write(cluster=NO_CA | {"insecure-skip-tls-verify": True})
    login.works()
    login.write(cluster={"insecure-skip-tls-verify": True})
    login.fails("both set")


def test_tls_server_name(login):
    login.write(cluster={"tls-server-name": "api.lab.test"})
    login.works()
    login.write(cluster={"tls-server-name": "wrong.lab.test"})
    login.fails("is not trusted")
    login.works("--tls-server-name", "api.lab.test")
    login.works("--server", login.lab.server)


def test_proxies(login):
    port = login.lab.port
    with closing(Link(port, proxy=True)) as proxy, closing(Link(port, proxy=True)) as unused:
        login.works(env={"HTTPS_PROXY": unused.url, "ALL_PROXY": unused.url})

        login.write(cluster={"server": f"https://api.lab.test:{port}"})
        with_password = proxy.url.replace("//", "//me:p%40ss@")
        login.works(env={"HTTPS_PROXY": with_password, "https_proxy": unused.url})
        assert len(proxy.connects) >= 2
        for head in proxy.connects:
            assert head.startswith(f"CONNECT api.lab.test:{port} ")
            assert base64.b64encode(b"me:p@ss").decode() in head
            assert login.token not in head

        proxy.connects.clear()
        login.write(cluster={"proxy-url": proxy.url, "tls-server-name": "api.lab.test"})
        login.works(env={"NO_PROXY": "*", "HTTPS_PROXY": unused.url})
        assert len(proxy.connects) >= 2
        assert {head.split()[1] for head in proxy.connects} == {f"127.0.0.1:{port}"}
        assert not unused.connections


@pytest.mark.parametrize("scheme", ["socks5", "https"])
def test_other_kinds_of_proxy(login, scheme):
    port = login.lab.port
    with closing(Link(port, proxy=True)) as proxy:
        if scheme == "https":
            proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            proxy.tls.load_cert_chain(login.lab.root / "server.crt", login.lab.root / "server.key")
        login.write(
            cluster={
                "server": f"https://api.lab.test:{port}",
                "proxy-url": f"{scheme}://127.0.0.1:{proxy.port}",
            }
        )
        login.works()
        assert {head.split()[1] for head in proxy.connects} == {f"api.lab.test:{port}"}


def test_a_path_prefix_and_compression(login):
    with closing(Gateway(login.lab, prefix="/k8s/clusters/c-1")) as gateway:
        login.write(cluster={"server": gateway.url + "/"})
        login.works()
        gateway.log.clear()
        login.rolltop_works()
        assert not any("accept-encoding" in request.headers for request in gateway.log)

        # Enough for the server to compress the list; a proxy may be far away.
        login.ns.patch("deploy/web", {"metadata": {"annotations": {"a": "x" * 100_000}}})
        login.ns.patch("deploy/web", {"metadata": {"annotations": {"b": "x" * 100_000}}})
        with closing(Link(gateway.server_port, proxy=True)) as proxy:
            login.write(cluster={"server": gateway.url, "proxy-url": proxy.url})
            gateway.log.clear()
            login.rolltop_works()
            assert {request.headers["accept-encoding"] for request in gateway.log} == {"gzip"}


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_plain_http_carries_no_token(login, scheme):
    with closing(Gateway(login.lab, tls=False)) as gateway:
        gateway.token = login.token
        login.write(cluster={"server": scheme + gateway.url.removeprefix("http://")})
        login.works()
        login.works("--token", login.token)
        assert not any("authorization" in request.headers for request in gateway.log)


@pytest.mark.parametrize("user", [None, "unknown"])
def test_a_context_with_no_user(login, user):
    with closing(Gateway(login.lab, tls=False)) as gateway:
        gateway.token = login.token
        login.write(cluster={"server": gateway.url}, context={"user": user})
        login.works()


def test_username_and_password(login):
    with closing(Gateway(login.lab)) as gateway:
        gateway.token = login.token
        login.write({"username": "me", "password": "pä:ss"}, {"server": gateway.url})
        login.works()
        assert len({request.headers["authorization"] for request in gateway.log}) == 1


def test_impersonation(login):
    login.fails('User "nobody" cannot list', "--as", "nobody", code=1)
    login.works("--as", "nobody", "--as-group", "a", "--as-group", "system:masters")
    with closing(Gateway(login.lab)) as gateway:
        user = {
            "token": login.token,
            "as": "nobody",
            "as-uid": "7",
            "as-groups": ["system:masters"],
            "as-user-extra": {"acme.test/project": ["shop"]},
        }
        login.write(user, {"server": gateway.url})
        login.works()
        sent = [
            {k: v for k, v in request.headers.items() if k.startswith("impersonate")}
            for request in gateway.log
        ]
        assert len(sent[0]) == 4
        assert all(headers == sent[0] for headers in sent)


def test_oidc_id_token(login):
    def write(lifetime):
        claims = json.dumps({"exp": int(time.time()) + lifetime}).encode()
        token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.e30"
        config = {"id-token": token, "client-id": "lab", "idp-issuer-url": gateway.url}
        login.write({"auth-provider": {"name": "oidc", "config": config}}, {"server": gateway.url})
        return token

    with closing(Gateway(login.lab)) as gateway:
        gateway.token = login.token
        token = write(3600)
        login.works()
        assert {request.headers["authorization"] for request in gateway.log} == {f"Bearer {token}"}
        write(-3600)
        login.fails("has expired")


def test_a_redirect_gets_no_token(login, rolltop):
    with closing(Gateway(login.lab)) as gateway, closing(Gateway(login.lab)) as elsewhere:
        login.write(cluster={"server": gateway.url})
        gateway.reply("", 302, b"", {"Location": elsewhere.url + "/login"}, times=None)
        assert "redirect" in rolltop("status", code=4).err
        assert not elsewhere.log


CLEAN = """\
apiVersion: v1
kind: Config
current-context: x
clusters:
- name: c
  cluster:
    server: SERVER
    certificate-authority-data: AUTHORITY
users:
- name: u
  user:
    token: "TOKEN"
contexts:
- name: x
  context:
    cluster: c
    user: u
    namespace: NAMESPACE
"""

HAND_WRITTEN = """\
--- # café
x-defaults: &lab {server: "SERVER", certificate-authority-data: 'AUTHORITY'}
preferences: null
extensions: ~
clusters: [{name: &name c, cluster: {<<: *lab, insecure-skip-tls-verify: no, Server: ignored}}]
users:
  - name: u   # the operator
    user:
      token: wrong
      token: >-
        TOKEN
      exec:
  - {name: spare, user: null}
contexts:
  - name: x
    context: {namespace: lost, <<: {namespace: NAMESPACE, user: wrong}, cluster: *name, user: u}
current-context: "x"
...
---
current-context: ignored
"""


def filled(login, text):
    cluster = login.config()["clusters"][0]["cluster"]
    for name, value in (
        ("SERVER", cluster["server"]),
        ("TOKEN", login.token),
        ("NAMESPACE", login.ns.name),
        ("AUTHORITY", cluster["certificate-authority-data"]),
    ):
        text = text.replace(name, value)
    return text


@pytest.mark.parametrize("text", [CLEAN, HAND_WRITTEN], ids=["clean", "hand-written"])
def test_kubeconfigs_as_they_are_saved(login, text):
    text = filled(login, text)
    windows = "\ufeff" + text.replace("\n", "\r\n")
    for saved in (text.encode(), *(windows.encode(e) for e in ("utf-8", "utf-16-le", "utf-16-be"))):
        login.path.write_bytes(saved)
        login.works()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    user: u", "\tuser: u", ":17: found a tab"),
        ('"TOKEN"', '"TOKEN', ":18: ends too soon"),
        ("NAMESPACE", "2024", ":18: namespace must be text; put it in quotes"),
        ("AUTHORITY", "AUTHORITY!", ":8: certificate-authority-data is not base64"),
        ("users:\n", "users:\n- name: u\n", ':11: the user "u" is already defined on line 10'),
    ],
)
def test_a_broken_kubeconfig_names_file_line_and_cause(login, old, new, message):
    login.path.write_text(filled(login, CLEAN.replace(old, new)))
    login.fails(f"{login.path}{message}")


def test_a_locked_context_stays_locked_at_another_address(ns, login, rolltop, gateway):
    settings = rolltop.home / ".config/rolltop/config.yml"
    settings.parent.mkdir(parents=True)
    settings.write_text("contexts:\n  x: {read-only: true}\n")
    pause = ["pause", "web", "--kubeconfig", login.path, "--server", gateway.url]
    assert "read-only" in rolltop(*pause, code=1).err
    assert not gateway.requests("PATCH")
    rolltop(*pause, "--read-only=false")
    assert gateway.requests("PATCH")
