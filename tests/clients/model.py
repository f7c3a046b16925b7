"""A scripted model on loopback that speaks Anthropic's, OpenAI's and Google's streaming APIs."""

from __future__ import annotations

import json
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

# The prompt by which a subagent's requests are known.
SUBTASK = "Do the subtask."


@dataclass
class Call:
    tool: str
    arguments: Json | str


@dataclass
class Model:
    """Makes one call a turn; `None`, or the end of the script, finishes the turn."""

    script: list[Call | None]
    subagent: Model | None = None
    shown: list[str] = field(default_factory=list)
    seen: Counter[str] = field(default_factory=Counter)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def has_had(self, turns: int) -> bool:
        return len(self.shown) >= turns

    def answer(self, request: Json) -> tuple[str, Call | None]:
        """Records the text that is new in the request, and returns a fresh id and the next call."""
        if not request.get("tools"):  # A side request, such as naming the conversation.
            return "side", None
        if self.subagent and SUBTASK in strings(request["messages"][0]):
            return self.subagent.answer(request)
        with self.lock:
            texts = Counter(strings({**request, "tools": None}))
            self.shown.append("\n".join((texts - self.seen).elements()))
            self.seen = texts
            return f"call_{uuid.uuid4().hex}", self.script.pop(0) if self.script else None


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings(part)


def anthropic(name: str, call: Call | None) -> list[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": "scripted"}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": name, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    end = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(name: str, call: Call | None) -> list[Json]:
    item: Json
    if call is None:
        content = [{"type": "output_text", "text": "Done.", "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "name": call.tool, "input": call.arguments}
    else:
        item = {"type": "function_call", "name": call.tool, "arguments": json.dumps(call.arguments)}
    item |= {"id": f"item_{name}", "call_id": name, "status": "completed"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    response = {"id": name, "status": "completed", "output": [item], "usage": usage}
    return [
        {"type": "response.created", "response": {"id": name, "output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def google(name: str, call: Call | None) -> list[Json]:
    part: Json = {"text": "Done."}
    if call:
        part = {"functionCall": {"id": name, "name": call.tool, "args": call.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate]}]


APIS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


def serve(model: Model) -> ThreadingHTTPServer:
    """Starts the server on a free port. It refuses everything but the three APIs."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.partition("?")[0]
            api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
            if api is None:
                self.send_error(404)
                return
            stream = ""
            for event in api(*model.answer(json.loads(body))):
                stream += f"event: {event['type']}\n" if "type" in event else ""
                stream += f"data: {json.dumps(event)}\n\n"
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(stream)))
            self.end_headers()
            self.wfile.write(stream.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
