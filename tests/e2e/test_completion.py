"""Completion: what the program offers, and what each real shell makes of it."""

import json
import os
import re
from pathlib import Path

import pytest

from harness import wait_until

DEMO = Path(__file__).resolve().parents[2] / "tui/demo/shop.rolltop"
CONTEXT = "arn:aws:eks:eu:1:cluster/prod"
SHELLS = {
    "bash": (["--norc"], "PS1='ready> '; source <(rolltop completion bash)"),
    "zsh": (
        ["-f"],
        "PS1='ready> '; autoload -U compinit; compinit -u -D; source <(rolltop completion zsh)",
    ),
    "zsh-fpath": (
        ["-f"],
        "PS1='ready> '; rolltop completion zsh >_rolltop; fpath+=$PWD; "
        "autoload -U compinit; compinit -u -D",
    ),
    "fish": (
        ["--no-config"],
        "function fish_prompt; echo 'ready> '; end; set fish_autosuggestion_enabled 0; "
        "rolltop completion fish | source",
    ),
}


def offers(rolltop, *words, **more):
    done = rolltop("__complete", *words, **more)
    *lines, directive = done.out.splitlines()
    assert done.err == ""
    return "files" if directive == ":0" else sorted(line.split("\t")[0] for line in lines)


@pytest.mark.parametrize(
    "line, wanted",
    [
        ("roll", ["rollback", "rolling-update"]),
        ("-n prod pa", ["pause"]),
        ("help sc", ["scale"]),
        ("completion ", ["bash", "fish", "zsh"]),
        ("completion zsh ", []),
        ("abort --to", ["--to-revision", "--token"]),
        ("undo --to-", ["--to-revision"]),
        ("pause --to-", []),
        ("status -o ", ["json", "markdown", "text"]),
        ("rolling-update --output=y", ["yaml"]),
        ("--theme gr", ["gruvbox"]),
        ("--from ", "files"),
        ("record ", "files"),
        ("scale web --replicas ", []),
        ("--nonsense=", []),
        ("abort ", []),
        (
            "--from DEMO abort deploy/p",
            ["deploy/pricing-rules-engine", "deploy/product-catalog-frontend-ssr"],
        ),
        ("--from DEMO abort ch", ["checkout-session-api"]),
        ("--from DEMO abort statefulsets/", ["statefulsets/orders-postgresql-primary"]),
        ("--from DEMO abort rel", ["release/storefront"]),
        ("--from DEMO wait release/s", ["release/storefront"]),
        ("--from DEMO wait job/", ["job/storefront-migrate"]),
        ("--from DEMO abort ro ", ["payments-authorization-gateway"]),
        ("--from DEMO abort web ", []),
        ("--from DEMO wait web sts", ["sts/orders-postgresql-primary"]),
        ("--from DEMO -n other abort ", []),
        ("--from DEMO ds/", ["ds/fluent-bit-log-forwarder"]),
        ("--from DEMO evacuate worker-a worker-c", ["worker-c"]),
    ],
)
def test_offers(rolltop, line, wanted):
    assert offers(rolltop, *(DEMO if w == "DEMO" else w for w in line.split(" "))) == wanted


def test_an_unknown_shell_is_refused(rolltop):
    assert "bash|zsh|fish" in rolltop("completion", "csh", code=2).err


def test_a_login_that_wants_a_terminal_gets_none_and_is_not_waited_for(ns, rolltop, tmp_path):
    config = json.loads(ns.kubeconfig().read_text())
    script = "echo $$ >pid; echo Password: >/dev/tty; echo Password: >&2; exec sleep 600"
    config["users"][0]["user"] = {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "interactiveMode": "IfAvailable",
            "command": "sh",
            "args": ["-c", script],
        }
    }
    (tmp_path / "config").write_text(json.dumps(config))
    screen = rolltop.screen("__complete", "--kubeconfig=config", "abort", "")
    assert screen.wait_exit() == 0
    assert screen.capture().split() == [":4"]
    plugin = Path("/proc", (tmp_path / "pid").read_text().strip())
    wait_until(lambda: not plugin.exists(), "the plugin to end")


def test_a_kubeconfig_that_blocks_is_not_waited_for(rolltop, tmp_path):
    os.mkfifo(tmp_path / "config")
    assert offers(rolltop, "--kubeconfig=config", "--context", "") == []


def test_a_list_of_contexts_goes_on_after_a_comma(rolltop, tmp_path):
    contexts = [{"name": name, "context": {}} for name in ("staging", "prod-eu", "prod-us")]
    (tmp_path / "config").write_text(json.dumps({"contexts": contexts}))
    line = ("--kubeconfig=config", "--contexts", "staging,p")
    assert offers(rolltop, *line) == ["staging,prod-eu", "staging,prod-us"]
    assert offers(rolltop, "--kubeconfig=config", "--context", "staging,p") == []


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(ns, rolltop, shell):
    ns.deployment("checkout", replicas=0)
    config = json.loads(ns.kubeconfig().read_text())
    config["contexts"].append(config["contexts"][0] | {"name": CONTEXT})
    config["contexts"].append(config["contexts"][0] | {"name": "odd $(name)"})
    (rolltop.home / "shop.kubeconfig").write_text(json.dumps(config))
    (rolltop.folder / "incident.rolltop").touch()
    flags, setup = SHELLS[shell]
    env = {"PATH": f"{rolltop.path.parent}:{rolltop.env['PATH']}"}
    screen = rolltop.terminal(shell.split("-")[0], *flags, size=(200, 50), env=env)
    screen.type(setup + "\r")
    screen.wait_for(re.compile("^ready>", re.M))
    home = "--kubeconfig ~/shop.kubeconfig"
    for typed, completed in [
        ("hist", "history"),
        ("abort --dry", "abort --dry-run"),
        ("abort deploy/ch", "abort deploy/checkout"),
        ("history ", "history deploy/checkout"),
        (f"-n {ns.name[:-1]}", f"-n {ns}"),
        (f"--namespace={ns.name[:-1]}", f"--namespace={ns}"),
        (f"{home} --context arn:aws:e", f"{home} --context {CONTEXT}"),
        (f"{home} --context=od", rf"{home} --context=odd\ \$\(name\)"),
        (f"{home} --context={CONTEXT} pause ch", f"{home} --context={CONTEXT} pause checkout"),
        ("--from inc", "--from incident.rolltop"),
        ("--from=inc", "--from=incident.rolltop"),
    ]:
        screen.type(f"rolltop {typed}\t")
        screen.wait_for(f"ready> rolltop {completed}")
        screen.keys("C-u")
        screen.wait_gone("ready> rolltop")
