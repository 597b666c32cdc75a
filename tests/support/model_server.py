"""A scripted chat-completions server that is as strict about history as the strictest real one.

with ModelServer() as server:
    server.write_profile(home)
    server.script(calls("bash", command="ls"), says("Two files."))
"""

import json
import select
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, pairwise
from pathlib import Path
from urllib.parse import urlsplit

PATIENCE_SECONDS = 20
USAGE = {"prompt_tokens": 100, "completion_tokens": 10}
DIE = object()
_call_numbers = count(1)


@dataclass
class Reply:
    """`parts` are bytes to send, a threading.Event to wait for, or DIE to drop the connection."""

    parts: list
    status: int = 200
    content_type: str = "text/event-stream"
    gate: threading.Event | None = None
    headers: dict = field(default_factory=dict)

    def held(self, gate):
        """Send nothing, not even headers, until `gate` is set."""
        self.gate = gate
        return self

    def byte_at_a_time(self):
        self.parts = [bytes([byte]) for byte in b"".join(self.parts)]
        return self

    def dying(self, after=1):
        """Send `after` whole events and half of the next, then drop the connection."""
        torn = self.parts[after]
        self.parts = [*self.parts[:after], torn[: len(torn) // 2], DIE]
        return self


def event(payload):
    return f"data: {json.dumps(payload, ensure_ascii=False)}\n\n".encode()


def delta(finish_reason=None, **fields):
    return event({"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]})


def ending(finish_reason):
    return [delta(finish_reason), event({"choices": [], "usage": USAGE}), b"data: [DONE]\n\n"]


def says(*pieces, reasoning=(), finish="stop"):
    """An answer, one event for each piece. A threading.Event among them holds the rest back."""

    def events(name, texts):
        return [delta(**{name: text}) if isinstance(text, str) else text for text in texts]

    return Reply(
        events("reasoning_content", reasoning) + events("content", pieces) + ending(finish)
    )


def call(name, arguments, call_id=None):
    """One call for `calls_many`. `arguments` is a dict, or text to send as it is."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return name, text, f"call_{next(_call_numbers)}" if call_id is None else call_id


def calls_many(*tool_calls, text="", finish="tool_calls"):
    parts = [delta(content=text)] if text else []
    for index, (name, arguments, call_id) in enumerate(tool_calls):
        half = len(arguments) // 2
        opening = {"name": name, "arguments": arguments[:half]}
        parts += [
            delta(tool_calls=[{"index": index, "id": call_id, "function": opening}]),
            delta(tool_calls=[{"index": index, "function": {"arguments": arguments[half:]}}]),
        ]
    return Reply(parts + ending(finish))


def calls(name, /, **arguments):
    return calls_many(call(name, arguments))


def raw(*parts):
    return Reply(list(parts))


def document(value, status=200, **headers):
    return Reply([json.dumps(value).encode()], status, "application/json", headers=headers)


def fails(status, message):
    return document({"error": {"code": status, "message": message}}, status)


@dataclass
class Request:
    raw: bytes
    arrived: float
    """time.perf_counter() when the whole body was here."""
    client_port: int
    path: str
    headers: object
    query: str
    closed: threading.Event = field(default_factory=threading.Event)
    """Set when the client hangs up before the reply has ended."""

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def text(self):
        """The content of every message."""
        return "\n".join(message.get("content") or "" for message in self.messages)

    @property
    def last(self):
        return self.messages[-1]["content"]


def history_fault(messages):
    """Why a strict server would refuse these messages, or None."""
    roles = [message["role"] for message in messages]
    if "system" in roles[1:]:
        return "a system message that is not the first"
    for before, after in pairwise(roles):
        if before == after != "tool" or (before, after) == ("tool", "user"):
            return f"a {after} message after a {before} message"
    if roles[-1] not in ("user", "tool"):
        return "nothing to answer"
    return _call_fault(messages)


def _call_fault(messages):
    seen, unanswered = set(), set()
    for message in messages:
        if message["role"] == "tool":
            if message["tool_call_id"] not in unanswered:
                return f"a result for no open call: {message['tool_call_id']}"
            unanswered.remove(message["tool_call_id"])
        elif unanswered:
            break
        for tool_call in message.get("tool_calls", []):
            if not tool_call["id"] or tool_call["id"] in seen:
                return f"a missing or duplicate call id: {tool_call['id']!r}"
            if not _is_json_object(tool_call["function"]["arguments"]):
                return f"invalid arguments in call {tool_call['id']}"
            seen.add(tool_call["id"])
            unanswered.add(tool_call["id"])
    return f"unanswered calls: {sorted(unanswered)}" if unanswered else None


def _is_json_object(text):
    try:
        return isinstance(json.loads(text), dict)
    except (TypeError, ValueError):
        return False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.do_POST()

    def do_HEAD(self):
        self.do_POST()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        url, port = urlsplit(self.path), self.client_address[1]
        request = Request(body, time.perf_counter(), port, url.path, self.headers, url.query)
        try:
            self._send(self.server.owner._reply_to(request))
        except OSError:
            self.close_connection = True
            request.closed.set()

    def _send(self, reply):
        if reply.gate:
            self._wait_for(reply.gate)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if self.command == "HEAD":
            return
        for part in reply.parts:
            if part is DIE:
                self.close_connection = True
                return
            if isinstance(part, bytes):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            else:
                self._wait_for(part)
        self.wfile.write(b"0\r\n\r\n")

    def _wait_for(self, gate):
        while not gate.wait(0.005):
            readable, _, _ = select.select([self.connection], [], [], 0)
            if self.server.owner._stopped or (
                readable and not self.connection.recv(1, socket.MSG_PEEK)
            ):
                raise ConnectionResetError

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """A client that resets an idle connection is no error."""


class ModelServer:
    def __init__(self, port=0):
        self.requests = []
        """Only those that ask for a reply."""
        self.pages = {}
        """JSON, or a Reply, for each other path."""
        self.lookups = []
        self.refusals = []
        self.default = None
        """The reply, or a function that gives one, once the script has run out; else HTTP 500."""
        self._replies = deque()
        self._arrival = threading.Condition()
        self._stopped = False
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1/chat/completions"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        self._stopped = True
        self._http.shutdown()
        self._http.server_close()

    def script(self, *replies):
        """Queue replies; a plain string stands for `says(string)`."""
        self._replies.extend(says(r) if isinstance(r, str) else r for r in replies)

    def request(self, number):
        """The request with this number, counted from 1, once it has arrived."""
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.requests) >= number, PATIENCE_SECONDS)
        assert arrived, f"waited for request {number}, but only {len(self.requests)} came"
        return self.requests[number - 1]

    def write_profile(self, home, **fields):
        return write_profile(home, self.url, **fields)

    def _reply_to(self, request):
        if not request.path.endswith(("/completions", "/responses")):
            self.lookups.append(request)
            page = self.pages.get(request.path) or fails(404, "no such page")
            return page if isinstance(page, Reply) else document(page)
        fault = "messages" in request.body and history_fault(request.messages)
        with self._arrival:
            self.requests.append(request)
            self._arrival.notify_all()
            if fault:
                self.refusals.append(fault)
                return fails(400, f"invalid history: {fault}")
            if self._replies:
                return self._replies.popleft()
        if callable(self.default):
            return self.default(request)
        return self.default or fails(500, "the script has no reply left")


def write_profile(home, url, **fields):
    """Make `url` the default profile, named "scripted", in `home`/.zeta/models.toml."""
    profile = {"name": "scripted", "model": "test-model", "url": url, "default": True, **fields}
    path = Path(home, ".zeta", "models.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"{key} = {json.dumps(value)}" for key, value in profile.items()]
    path.write_text("\n".join(["[[models]]", *lines, ""]))
    return path
