"""A loopback server that stands for Prometheus and for webhooks. Usage: measures.py PORT FOLDER

/api/v1/query?query=N   Prometheus's answer, with the value N
/value/N                {"value": N}
/open/NAME              200 once FOLDER/NAME exists, and 403 until then
"""

import json
import re
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        last = url.path.rsplit("/", 1)[1]
        status = 403 if "/open/" in url.path and not Path(sys.argv[2], last).exists() else 200
        body: object = "not yet" if status == 403 else {}
        if last == "query":
            value = re.findall(r"\d+", parse_qs(url.query)["query"][0])[0]
            body = {"data": {"result": [{"value": [time.time(), value]}]}}
        elif "/value/" in url.path:
            body = {"value": int(last)}
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = answer


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
