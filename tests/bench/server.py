"""A stand-in API server on loopback that serves many copies of one workload.

    server.py SEED COPIES

It prints its port, then obeys a line at a time, answering each when it is done:
`change N` and `replace N` send N pod events at 100 a second; `expire` ends every watch with 410.
"""

import http.server
import json
import queue
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

RATE = 100
COPY, LIFE, RESTARTS = b"@@copy@@", b"@life@", b'"restartCount":0'
EXPIRED = b'{"type":"ERROR","object":{"kind":"Status","code":410,"message":"too old"}}\n'


class Cluster:
    def __init__(self, seed: dict[str, list[dict[str, Any]]], copies: int) -> None:
        self.copies = copies
        self.name = seed["deployments"][0]["metadata"]["name"].encode()
        uids = [item["metadata"]["uid"] for items in seed.values() for item in items]
        self.texts: dict[str, list[bytes]] = {}
        for resource, items in seed.items():
            texts = [json.dumps(item, separators=(",", ":")).encode() for item in items]
            for uid in map(str.encode, uids):
                life = LIFE if resource == "pods" and uid.decode() in pod_uids(seed) else uid[-6:]
                texts = [text.replace(uid, COPY + uid[8:-6] + life) for text in texts]
            self.texts[resource] = texts
        self.lives: Counter[tuple[int, int]] = Counter()  # how often a pod was replaced
        self.watchers: list[tuple[str, queue.Queue[bytes]]] = []
        self.turn = 0

    def render(self, resource: str, copy: int, index: int) -> bytes:
        text = self.texts[resource][index].replace(self.name, b"app-%05d" % copy)
        return text.replace(COPY, b"%08x" % copy).replace(LIFE, b"%06x" % self.lives[copy, index])

    def send(self, kind: str, pod: bytes) -> None:
        for resource, events in self.watchers:
            if resource == "pods":
                events.put(b'{"type":"%s","object":%s}\n' % (kind.encode(), pod))

    def stir(self, verb: str, count: int) -> None:
        start = time.monotonic()
        for step in range(count):
            time.sleep(max(0, start + step / RATE - time.monotonic()))
            self.turn += 1
            place = (
                self.turn * 7919 % self.copies,
                self.turn // self.copies % len(self.texts["pods"]),
            )
            pod = self.render("pods", *place)
            if verb == "change":
                self.send("MODIFIED", pod.replace(RESTARTS, RESTARTS[:-1] + b"%d" % self.turn, 1))
            else:
                self.send("DELETED", pod)
                self.lives[place] += 1
                self.send("ADDED", self.render("pods", *place))

    def expire(self) -> None:
        watchers, self.watchers = self.watchers, []
        for _, events in watchers:
            events.put(EXPIRED)


def pod_uids(seed: dict[str, list[dict[str, Any]]]) -> set[str]:
    return {pod["metadata"]["uid"] for pod in seed["pods"]}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    cluster: Cluster

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def send_list(self, resource: str) -> None:
        texts = self.cluster.texts.get(resource, [])
        self.chunk(b'{"metadata":{"resourceVersion":"1"},"items":[')
        for copy in range(self.cluster.copies if texts else 0):
            items = (self.cluster.render(resource, copy, index) for index in range(len(texts)))
            self.chunk((b"," if copy else b"") + b",".join(items))
        self.chunk(b"]}")

    def send_events(self, resource: str) -> None:
        events: queue.Queue[bytes] = queue.Queue()
        self.cluster.watchers.append((resource, events))
        event = b""
        while event != EXPIRED:
            self.chunk(event := events.get())

    def do_GET(self) -> None:
        url = urlparse(self.path)
        if "/namespaces/" not in url.path and url.path != "/livez":
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        send = self.send_events if "watch=" in url.query else self.send_list
        send(url.path.rpartition("/")[2])
        self.chunk(b"")

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()


def main() -> None:
    cluster = Handler.cluster = Cluster(json.loads(Path(sys.argv[1]).read_text()), int(sys.argv[2]))
    http.server.ThreadingHTTPServer.request_queue_size = 64
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    for line in sys.stdin:
        verb, _, count = line.strip().partition(" ")
        if verb == "expire":
            cluster.expire()
        else:
            cluster.stir(verb, int(count))
        print("done", flush=True)


if __name__ == "__main__":
    main()
