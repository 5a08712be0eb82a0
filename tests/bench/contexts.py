"""Fifty contexts in one rolltop. Each is a connection of its own to the static lab."""

import json
import socket
import time
from collections import defaultdict
from contextlib import closing
from statistics import median

from figures import header, number, row, spread
from pane import Pane, process_cpu
from peers import DEPLOYMENTS, QUICK_ROUNDS, ROUNDS, Bench

CONTEXTS = 50


def open_screen(bench: Bench, first_server: str | None = None) -> Pane:
    config = json.loads((bench.lab / "admin.kubeconfig").read_text())
    cluster, context = config["clusters"][0]["cluster"], config["contexts"][0]["context"]
    names = [f"prod-{index:02}" for index in range(CONTEXTS)]
    config["clusters"] = [{"name": name, "cluster": dict(cluster)} for name in names]
    config["contexts"] = [{"name": name, "context": context | {"cluster": name}} for name in names]
    config["clusters"][0]["cluster"]["server"] = first_server or cluster["server"]
    path = bench.lab / "fleet.kubeconfig"
    path.write_text(json.dumps(config))
    command = [bench.rolltop, "-n", "prod", "--contexts", "prod-*"]
    return Pane(command, bench.env | {"KUBECONFIG": str(path)})


def wait_for_an_idle_server(bench: Bench) -> None:
    """It goes on with the lists that were cut off, and then collects their garbage."""
    pid = int((bench.lab / "apiserver.pid").read_text())
    busy = 1.0
    while busy > 0.1:
        before = process_cpu(pid)
        time.sleep(1)
        busy = process_cpu(pid) - before


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def measure(bench: Bench) -> None:
    first: dict[bool, list[float]] = defaultdict(list)
    # The kernel accepts a connection to it, as to a stopped process, and nothing ever answers.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}"
        for frozen in (False, True) * QUICK_ROUNDS:
            wait_for_an_idle_server(bench)
            with closing(open_screen(bench, url if frozen else None)) as pane:
                first[frozen].append(pane.wait_for("deploy/app-") - pane.started)
    with closing(open_screen(bench)) as pane:
        loaded = pane.wait_for(f" {CONTEXTS * DEPLOYMENTS} healthy.*all live", timeout=300)
        cpu = pane.cpu()
        idle = [bench.cpu_share(pane) for _ in range(ROUNDS)]
        memory = pane.memory()
    ratio = median(first[True]) / median(first[False])
    header(f"{CONTEXTS} contexts of 3,000 pods", "rolltop", "target", "met")
    row(
        "until all are loaded", f"{number(loaded - pane.started)} s; {number(cpu)} s of CPU", "", ""
    )
    row("peak memory", f"{number(memory)} MiB", "200 MiB", verdict(memory < 200))
    row("CPU at rest", spread(idle, "%", 100), "0.5 %", verdict(median(idle) < 0.005))
    row("first useful screen", spread(first[False], "ms", 1000), "", "")
    with_frozen = f"{spread(first[True], 'ms', 1000)}; {ratio:.3g} x"
    row("the same with one frozen", with_frozen, "1.2 x", verdict(ratio <= 1.2))
