"""A Git repository, served read-only over HTTP on loopback."""

import gzip
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()
        self.git("init", "--initial-branch=main")
        git = self.git

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                refs = git("upload-pack", "--stateless-rpc", "--advertise-refs", ".")
                self.answer("advertisement", b"001e# service=git-upload-pack\n0000" + refs)

            def do_POST(self) -> None:
                wants = self.rfile.read(int(self.headers["Content-Length"]))
                if self.headers["Content-Encoding"] == "gzip":
                    wants = gzip.decompress(wants)
                # A shallow fetch ends its first request early, which upload-pack calls an error.
                pack = git("upload-pack", "--stateless-rpc", ".", stdin=wants, check=False)
                self.answer("result", pack)

            def answer(self, kind: str, body: bytes) -> None:
                self.send_response(200)
                self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/shop.git"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def git(self, *args: str, stdin: bytes = b"", check: bool = True) -> bytes:
        command = ["git", "-c", "user.name=lab", "-c", "user.email=lab@lab.test", *args]
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(
            command, cwd=self.folder, env=env, input=stdin, capture_output=True, check=check
        ).stdout

    def commit(self, files: dict[str, str]) -> str:
        """Write these files over the last commit's, and return the new commit's hash."""
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "--allow-empty", "--message=Release")
        return self.git("rev-parse", "HEAD").decode().strip()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
