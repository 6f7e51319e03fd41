"""A stand-in for the three model APIs that Claude Code, Codex and Gemini CLI speak."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRESH, CACHED, OUT = 600, 400, 50
"""The tokens that each answer reports."""


@dataclass
class Call:
    tool: str
    arguments: dict


@dataclass
class Refusal:
    status: int
    message: str = "The stand-in says no"


class ModelServer(ThreadingHTTPServer):
    """Plays `steps`, of which the last repeats. Each is a text, a list of calls, or a refusal."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.bodies = ["HEARTBEAT_OK"], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def heard(self):
        return json.dumps(self.bodies, ensure_ascii=False)

    def next_step(self):
        return self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self._send(426 if "upgrade" in self.headers else 404, "{}")  # Codex tries a WebSocket first

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        ends = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}
        speak = next((each for end, each in ends.items() if self.path.split("?")[0].endswith(end)), None)
        if speak is None:
            return self._send(404, "{}")
        self.server.bodies.append(body)
        step = self.server.next_step()
        if isinstance(step, Refusal):
            error = {"type": "api_error", "code": step.status, "message": step.message}
            if speak is _openai:
                del error["code"]
            return self._send(step.status, json.dumps({"type": "error", "error": error}))
        events = [
            (f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}\n\n"
            for each in speak(step, body, len(self.server.bodies))
        ]
        return self._send(200, "".join(events), "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())


def _anthropic(step, body, turn):
    usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 0}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": body["model"]}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, part in enumerate([step] if isinstance(step, str) else step):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": f"toolu_{turn}_{index}", "name": part.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUT}}
    yield {"type": "message_stop"}


def _openai(step, body, turn):
    yield {"type": "response.created", "response": {"id": f"resp_{turn}"}}
    for index, part in enumerate([step] if isinstance(step, str) else step):
        if isinstance(part, str):
            content = [{"type": "output_text", "text": part}]
            item = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "content": content}
        else:
            item = {"type": "function_call", "call_id": f"call_{turn}_{index}", "name": part.tool}
            item["arguments"] = json.dumps(part.arguments)
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": FRESH + CACHED, "output_tokens": OUT, "total_tokens": FRESH + CACHED + OUT}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    yield {"type": "response.completed", "response": {"id": f"resp_{turn}", "usage": usage}}


def _google(step, body, turn):
    parts = [
        {"text": part}
        if isinstance(part, str)
        else {"functionCall": {"name": part.tool, "args": part.arguments}}
        for part in ([step] if isinstance(step, str) else step)
    ]
    usage = {"promptTokenCount": FRESH + CACHED, "cachedContentTokenCount": CACHED}
    usage |= {
        "candidatesTokenCount": OUT - 20,
        "thoughtsTokenCount": 20,
        "totalTokenCount": FRESH + CACHED + OUT,
    }
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }
