"""How rolltop grows with the cluster, and over time, against the stand-in server."""

import ctypes
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

from figures import header, number, row, spread
from pane import Pane
from peers import PATHS

SIZES = [3_000, 30_000, 150_000]
PODS_EACH, ROUNDS, CHANGES, KEYS = 10, 3, 500, 100
SOAK_SECONDS, RELIST_SECONDS = 600, 20


class Server:
    def __init__(self, seed: Path, pods: int) -> None:
        self.workloads = pods // PODS_EACH
        script = Path(__file__).with_name("server.py")
        self.child = subprocess.Popen(
            [sys.executable, str(script), str(seed), str(self.workloads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self.child.stdout
        self.url = f"http://127.0.0.1:{int(self.child.stdout.readline())}"

    def tell(self, line: str) -> None:
        assert self.child.stdin and self.child.stdout
        print(line, file=self.child.stdin, flush=True)
        assert self.child.stdout.readline() == "done\n"

    def open(self, rolltop: Path) -> tuple[Pane, float]:
        """Returns the screen once it has everything, and how long that took."""
        env = {"PATH": os.environ["PATH"], "HOME": os.devnull}
        pane = Pane([str(rolltop), "--server", self.url, "-n", "prod"], env)
        return pane, pane.wait_for(f" {self.workloads} healthy") - pane.started

    def close(self) -> None:
        self.child.communicate()


def measure(rolltop: Path, server: Server, samples: dict[str, list[float]]) -> None:
    pane, seconds = server.open(rolltop)
    with closing(pane):
        samples["load"].append(seconds)
        samples["cpu"].append(cpu := pane.cpu())
        server.tell(f"change {CHANGES}")
        samples["change"].append((pane.cpu() - cpu) / CHANGES)
        cpu = pane.cpu()
        for _ in range(KEYS):
            pane.press("j")
            time.sleep(0.01)
        samples["key"].append((pane.cpu() - cpu) / KEYS)
        samples["memory"].append(pane.memory())


def cpu_of_curl(server: Server, folder: Path | None = None) -> float:
    """It fetches the three lists, and discards them unless it is given a folder."""
    command = ["curl", "-f", "--no-progress-meter", "--parallel"]
    for path in PATHS:
        command += [
            "-o",
            str(folder / Path(path).name) if folder else os.devnull,
            server.url + path,
        ]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def cpu_of_cjson(server: Server) -> float:
    """One cJSON_Parse of each of those lists, which is in memory already."""
    cjson = ctypes.CDLL("libcjson.so.1")
    cjson.cJSON_Parse.restype = ctypes.c_void_p
    spent = 0.0
    with tempfile.TemporaryDirectory(prefix="rolltop-bench-") as folder:
        cpu_of_curl(server, Path(folder))
        for path in Path(folder).iterdir():
            text = path.read_bytes()
            start = time.process_time()
            tree = cjson.cJSON_Parse(text)
            spent += time.process_time() - start
            assert tree
            cjson.cJSON_Delete(ctypes.c_void_p(tree))
    return spent


def grow(rolltop: Path, seed: Path) -> None:
    header("pods", "to load", "its CPU", "peak memory", "each further pod", "a change", "a key")
    least, yardsticks = 0.0, []
    for pods in SIZES:
        samples: dict[str, list[float]] = defaultdict(list)
        with closing(Server(seed, pods)) as server:
            for _ in range(ROUNDS):
                measure(rolltop, server, samples)
                samples["curl"].append(cpu_of_curl(server))
            yardsticks.append((pods, samples["cpu"], samples["curl"], cpu_of_cjson(server)))
        memory = median(samples["memory"])
        least = least or memory
        row(
            f"{pods:,}",
            spread(samples["load"], "s"),
            spread(samples["cpu"], "s"),
            spread(samples["memory"], "MiB"),
            f"{(memory - least) * 2**20 / (pods - SIZES[0]):.0f} B" if pods > SIZES[0] else "",
            spread(samples["change"], "ms", 1000),
            spread(samples["key"], "ms", 1000),
        )
    header("pods", "curl's CPU", "ratio to that", "one cJSON parse", "ratio to that")
    for pods, ours, curl, parse in yardsticks:
        to_curl, to_parse = (f"{median(ours) / other:.2g} x" for other in (median(curl), parse))
        row(f"{pods:,}", spread(curl, "s"), to_curl, f"{number(parse)} s", to_parse)


def soak(rolltop: Path, seed: Path) -> None:
    """100 pods a second are replaced, and every list is fetched again three times a minute."""
    sizes = []
    with closing(Server(seed, SIZES[0])) as server, closing(server.open(rolltop)[0]) as pane:
        for _ in range(SOAK_SECONDS // RELIST_SECONDS):
            sizes.append(pane.memory("VmRSS"))
            server.tell(f"replace {100 * RELIST_SECONDS}")
            server.tell("expire")
        pane.wait_for(f" {server.workloads} healthy.*live")
        sizes.append(pane.memory("VmRSS"))
    every = 120 // RELIST_SECONDS
    header("minute of the soak", *(str(2 * i) for i in range(len(sizes[::every]))))
    row("resident MiB", *map(number, sizes[::every]))
