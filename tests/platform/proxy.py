"""A loopback proxy that puts faults between a client and a real server."""

import http.client
import json
import socket
import struct
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict


@dataclass
class Rule:
    part: str
    fault: object
    times: float
    after: int
    hits: int = 0


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


class Exchange(BaseHTTPRequestHandler):
    """One request. A fault is a function of it, which answers in any way it likes."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self.server.fault_for(self)(self)
        except OSError:
            self.close_connection = True

    do_GET = do_POST = handle_any  # noqa: N815

    def upstream(self):
        connection = http.client.HTTPConnection(self.server.target)
        try:
            # The Host header goes along, so that signed addresses lead back through the proxy.
            connection.request(self.command, self.path, self.body, dict(self.headers))
            response = connection.getresponse()
            return Answer(response.status, response.read(), dict(response.getheaders()))
        finally:
            connection.close()

    def send(self, answer, share=1.0):
        self.send_response_only(answer.status)
        for name, value in answer.headers.items():
            if name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(answer.body)))
        self.end_headers()
        self.wfile.write(answer.body[: int(share * len(answer.body))])

    def log_message(self, *args):
        pass


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, target_url):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.target = urlsplit(target_url).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen, self.rules = [], []
        self.released = threading.Event()
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def on(self, part, fault, times=1, after=0):
        """Applies a fault to requests whose address holds `part`, once `after` have passed."""
        self.rules.append(Rule(part, fault, times, after))
        return self.rules[-1]

    def requests(self, part):
        return [request for request in self.seen if part in request.path]

    def fault_for(self, exchange):
        address = urlsplit(exchange.path)
        headers = {name.lower(): value for name, value in exchange.headers.items()}
        with self._lock:
            self.seen.append(Seen(exchange.command, address.path, parse_qs(address.query), headers))
            for rule in self.rules:
                if rule.part in exchange.path and rule.hits < rule.times:
                    rule.after -= 1
                    if rule.after < 0:
                        rule.hits += 1
                        return rule.fault
        return forward

    def handle_error(self, request, client_address):
        pass  # Clients hang up on purpose here.

    def __exit__(self, *args):
        self.released.set()
        self.shutdown()
        self.server_close()


ALWAYS = float("inf")


def forward(exchange):
    exchange.send(exchange.upstream())


def respond(status, body=b"", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda exchange: exchange.send(Answer(status, body, named))


def reset(exchange):
    exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    exchange.close_connection = True
    exchange.rfile.close()
    exchange.connection.close()


def lose_answer(exchange):
    exchange.upstream()
    reset(exchange)


def stall(exchange):
    exchange.server.released.wait()
    exchange.close_connection = True


def cut_at(share, then=None):
    def fault(exchange):
        exchange.send(exchange.upstream(), share)
        exchange.close_connection = True
        if then:
            then(exchange)

    return fault


def edit_body(change):
    def fault(exchange):
        answer = exchange.upstream()
        answer.body = change(answer.body)
        exchange.send(answer)

    return fault


def edit_json(change):
    def edit(body):
        document = json.loads(body)
        change(document)
        return json.dumps(document).encode()

    return edit_body(edit)


def edit_entries(change):
    """Changes each entry of a page in place."""
    return edit_json(lambda page: [change(entry) for entry in page["entries"]])
