"""libcurl 7.88 may overlook the end of a reply until the server sends something more.

With a real server that is rare, so this one holds every end back.
"""

import socket
import ssl
import struct
import threading
from contextlib import suppress

import pytest

DATA, HEADERS, SETTINGS = 0, 1, 4
END_STREAM, ACK, END_HEADERS = 1, 1, 4
STATUS_200 = b"\x88"
VERSION_PATH = bytes.fromhex("63b96c418f57")  # "/version", in HPACK's Huffman code
EMPTY_LIST = b'{"metadata":{"resourceVersion":"1"},"items":[]}\n'


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


def converse(connection):
    incoming = connection.makefile("rb")
    incoming.read(len(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))
    connection.sendall(frame(SETTINGS, 0, 0))
    unended = []
    while head := incoming.read(9):
        kind, flags, stream = struct.unpack(">BBI", head[3:])
        payload = incoming.read(int.from_bytes(head[:3]))
        if kind == SETTINGS and not flags & ACK:
            connection.sendall(frame(SETTINGS, ACK, 0))
        if kind != HEADERS:
            continue
        reply = frame(HEADERS, END_HEADERS, stream, STATUS_200) + frame(DATA, 0, stream, EMPTY_LIST)
        unended.append(stream)
        while VERSION_PATH in payload and unended:
            reply += frame(DATA, END_STREAM, unended.pop())
        connection.sendall(reply)


@pytest.fixture
def server(lab):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(lab.root / "server.crt", lab.root / "server.key")
    tls.set_alpn_protocols(["h2"])

    def serve():
        with suppress(OSError), tls.wrap_socket(listener.accept()[0], server_side=True) as client:
            converse(client)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"https://127.0.0.1:{listener.getsockname()[1]}"


def test_a_reply_whose_end_is_overlooked_is_finished(ns, rolltop, server):
    assert rolltop("status", "--server", server, "-o", "json").json["workloads"] == []
