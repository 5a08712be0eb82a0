"""An HTTP/1.1 gateway on loopback, in front of the lab, that logs requests and injects faults."""

import http.client
import http.server
import json
import re
import socket
import ssl
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from typing import Any

from .cluster import Lab

HOP_HEADERS = {"connection", "content-length", "date", "server", "transfer-encoding"}
REASONS = {
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    409: "Conflict",
    410: "Expired",
    429: "TooManyRequests",
    500: "InternalError",
    503: "ServiceUnavailable",
    504: "Timeout",
}


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    at: float  # time.monotonic()

    def matches(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.method} {self.path}"))


@dataclass
class Fault:
    pattern: str
    times: int | None  # None: until it is cleared
    effect: str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    size: int = 0
    hits: int = 0
    released: threading.Event = field(default_factory=threading.Event)

    def clear(self) -> None:
        """Apply no more, and let held requests go on."""
        self.times = 0
        self.released.set()


def status_object(code: int, message: str) -> dict[str, Any]:
    return {
        "kind": "Status",
        "apiVersion": "v1",
        "metadata": {},
        "status": "Failure",
        "message": message,
        "reason": REASONS.get(code, ""),
        "code": code,
    }


class Gateway(http.server.ThreadingHTTPServer):
    """A fault applies to the next `times` requests whose "METHOD /path?query" has the pattern."""

    request_queue_size = 64

    def __init__(self, lab: Lab, tls: bool = True, prefix: str = "") -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.lab = lab
        self.prefix = prefix
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}{prefix}"
        self.skew = 0.0  # seconds added to the Date header
        self.silent = False  # watches then carry nothing, while other requests work
        self.token: str | None = None  # if set, log in with this, as `kubectl proxy` does
        self.log: list[Request] = []
        self.faults: list[Fault] = []
        self.lock = threading.Lock()
        self.clients: list[socket.socket] = []
        self.upstream = ssl.create_default_context(cafile=lab.root / "ca.crt")
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(lab.root / "server.crt", lab.root / "server.key")
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def requests(self, pattern: str = "") -> list[Request]:
        return [request for request in self.log if request.matches(pattern)]

    def reply(
        self,
        pattern: str,
        status: int,
        body: bytes,
        headers: dict[str, str] | None = None,
        times: int | None = 1,
    ) -> Fault:
        """Answer in the server's place."""
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.add(Fault(pattern, times, "reply", status, headers, body))

    def fail(
        self,
        pattern: str,
        status: int,
        message: str = "injected fault",
        retry_after: int | None = None,
        times: int | None = 1,
    ) -> Fault:
        """Answer with a Kubernetes Status: 410, 429, 500..."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        body = json.dumps(status_object(status, message)).encode()
        return self.reply(pattern, status, body, headers, times)

    def html(self, pattern: str, status: int = 502, times: int | None = 1) -> Fault:
        page = f"<html><head><title>{status} Bad Gateway</title></head><body>gateway</body></html>"
        return self.reply(pattern, status, page.encode(), {"Content-Type": "text/html"}, times)

    def expire_watch(self, pattern: str = "watch=", times: int | None = 1) -> Fault:
        """Answer as the server does to a version that is too old: 200, then an ERROR of 410."""
        event = {"type": "ERROR", "object": status_object(410, "too old resource version")}
        return self.reply(pattern, 200, json.dumps(event).encode() + b"\n", times=times)

    def split(self, pattern: str = "", size: int = 7, times: int | None = None) -> Fault:
        """Pass the reply on in chunks of this size."""
        return self.add(Fault(pattern, times, "split", size=size))

    def cut(self, pattern: str, after: int, times: int | None = 1) -> Fault:
        """Close the connection after so many bytes of the reply's body."""
        return self.add(Fault(pattern, times, "cut", size=after))

    def lose_reply(self, pattern: str = "^(?!GET)", times: int | None = 1) -> Fault:
        """Let the server act, then close the connection without a word."""
        return self.add(Fault(pattern, times, "lose-reply"))

    def lose_request(self, pattern: str = "^(?!GET)", times: int | None = 1) -> Fault:
        """Close the connection without telling the server."""
        return self.add(Fault(pattern, times, "lose-request"))

    def hold(self, pattern: str = "", times: int | None = None) -> Fault:
        """Keep requests waiting until the fault is cleared."""
        return self.add(Fault(pattern, times, "hold"))

    def reset(self) -> None:
        """Close the present connections, so that watches start again and meet new faults."""
        for client in self.clients:
            with suppress(OSError):
                socket.socket.shutdown(client, socket.SHUT_RDWR)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self.reset()
        for fault in self.faults:
            fault.clear()

    def add(self, fault: Fault) -> Fault:
        self.faults.append(fault)
        return fault

    def take(self, request: Request) -> Fault:
        with self.lock:
            self.log.append(request)
            for fault in self.faults:
                if (fault.times is None or fault.hits < fault.times) and request.matches(
                    fault.pattern
                ):
                    fault.hits += 1
                    return fault
        return Fault("", None, "none")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Gateway

    def handle(self) -> None:
        self.server.clients.append(self.connection)
        with suppress(OSError, http.client.HTTPException):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def date_time_string(self, timestamp: float | None = None) -> str:
        return formatdate(time.time() + self.server.skew, usegmt=True)

    def serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body, time.monotonic())
        fault = self.server.take(request)
        if fault.effect == "hold":
            fault.released.wait()
        if fault.effect == "lose-request":
            self.close_connection = True
        elif fault.effect == "reply":
            self.start(
                fault.status, [*fault.headers.items(), ("Content-Length", str(len(fault.body)))]
            )
            self.wfile.write(fault.body)
        elif not self.path.startswith(self.server.prefix + "/"):
            self.send_error(404)
        else:
            self.forward(request, fault)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def start(self, status: int, headers: list[tuple[str, str]]) -> None:
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def forward(self, request: Request, fault: Fault) -> None:
        gateway = self.server
        headers = dict(request.headers)
        if gateway.token:
            headers["authorization"] = f"Bearer {gateway.token}"
        link = http.client.HTTPSConnection("127.0.0.1", gateway.lab.port, context=gateway.upstream)
        with closing(link):
            link.request(
                request.method,
                request.path.removeprefix(gateway.prefix),
                request.body or None,
                headers,
            )
            reply = link.getresponse()
            if fault.effect == "lose-reply":
                self.close_connection = True
                return
            kept = [pair for pair in reply.getheaders() if pair[0].lower() not in HOP_HEADERS]
            self.start(reply.status, [*kept, ("Transfer-Encoding", "chunked")])
            self.stream(reply, fault)

    def stream(self, reply: http.client.HTTPResponse, fault: Fault) -> None:
        sent = 0
        while data := reply.read1(fault.size if fault.effect == "split" else 65536):
            if self.server.silent and "watch=" in self.path:
                continue
            if fault.effect == "cut" and sent + len(data) >= fault.size:
                self.wfile.write(b"%x\r\n%s" % (len(data), data[: fault.size - sent]))
                self.close_connection = True
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            sent += len(data)
        self.wfile.write(b"0\r\n\r\n")
