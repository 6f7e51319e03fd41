"""Servers on loopback for sinks to talk to. Each refuses what its service documents as refused."""

import asyncio
import json

import anyio
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from reactor import Message
from tests.support import at

TOKEN = "7001:hush-hush_bot"
SECRET = "whsec_aHVzaGh1c2hodXNoaHVzaGh1c2hodXNo"
ANN, BOB, GROUP, FORUM = 11, 22, -33, -1004503599627370


def message(text, **fields):
    usual = {"id": "m1", "recipient": "default", "urgency": 4, "at": at("12:00"), "agent": "home"}
    return Message(text=text, **usual | fields)


class Receiver:
    """`faults` are used up first, one a request: a status, "drop", "garble", a response, or None for no fault."""

    def __init__(self):
        self.faults, self.bodies, self.texts = [], [], []
        self._changed = asyncio.Event()

    async def __aenter__(self):
        server = web.Server(self._serve, access_log=None, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def changed(self):
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition):
        with anyio.fail_after(30):
            while not condition():
                await self._changed.wait()

    def faults_for(self, request):
        return self.faults

    async def _serve(self, request):
        raw, faults = await request.read(), self.faults_for(request)
        try:
            match faults.pop(0) if faults else None:
                case None:
                    return await self.take(request, raw)
                case int(status):
                    return self.refuse(status, f"no way to {request.path_qs} {request.headers} {raw[:80]}")
                case str(how):
                    request.transport.write(f"{request.path_qs}\r\n\r\n".encode() if how == "garble" else b"")
                    request.transport.close()
                    return web.Response()
                case response:
                    return response
        finally:
            self.changed()

    def refuse(self, status, words):
        headers = {429: {"Retry-After": "17"}, 307: {"Location": "/elsewhere"}}.get(status)
        return web.json_response({"error": words}, status=status, headers=headers)

    def keep(self, body, text):
        self.bodies.append(body)
        self.texts.append(text)
        return web.json_response({})


class NtfyServer(Receiver):
    async def take(self, request, raw):
        body = json.loads(raw)
        if request.headers.get("Authorization") != "Bearer tk_hush":
            return self.refuse(403, "forbidden")
        if request.path != "/" or body["topic"] != "hush-topic" or body["priority"] not in range(1, 6):
            return self.refuse(400, "invalid request")
        if len(body["message"].encode()) > 4096:
            return self.refuse(400, "attachments not allowed")
        return self.keep(body, body["message"])


class HookServer(Receiver):
    async def take(self, request, raw):
        try:
            body = Webhook(SECRET).verify(raw, dict(request.headers))
        except WebhookVerificationError:
            return self.refuse(401, "bad signature")
        return self.keep(body | {"webhook-id": request.headers["webhook-id"]}, body["data"]["text"])


class JsonServer(Receiver):
    """For Apprise's json:// service."""

    async def take(self, request, raw):
        return self.keep(body := json.loads(raw), body["message"])


class TelegramServer(Receiver):
    def __init__(self):
        super().__init__()
        self.chats = {ANN: [], BOB: [], GROUP: [], FORUM: [5, 6]}
        """Each with its threads."""
        self.moved, self.blocked, self.asked = {}, set(), []
        self.poll_faults, self.updates, self.answers, self.open_queries = [], [], [], set()
        self.polls, self.conflicts, self.poller, self.next_id = 0, 0, None, 500
        self.allowed_updates = ["message"]  # as an earlier program may have left it

    def faults_for(self, request):
        if request.path.endswith("/getUpdates"):
            self.polls += 1
            return self.poll_faults
        return self.faults

    def refuse(self, status, words, **parameters):
        parameters |= {"retry_after": 17} if status == 429 else {}
        body = {"ok": False, "error_code": status, "description": words, "parameters": parameters}
        return web.json_response(body, status=status)

    async def take(self, request, raw):
        _, bot, method = request.path.split("/")
        if bot != f"bot{TOKEN}":
            return self.refuse(401, "Unauthorized")
        methods = {"sendMessage": self._send, "getUpdates": self._poll, "answerCallbackQuery": self._answer}
        result = await methods[method](json.loads(raw))
        return (
            result if isinstance(result, web.Response) else web.json_response({"ok": True, "result": result})
        )

    async def _send(self, body):
        chat, text = body["chat_id"], body["text"]
        self.asked.append(chat)
        if chat in self.moved:
            words = "Bad Request: group chat was upgraded to a supergroup chat"
            return self.refuse(400, words, migrate_to_chat_id=self.moved[chat])
        if chat in self.blocked:
            return self.refuse(403, "Forbidden: bot was blocked by the user")
        threads = [0, *self.chats.get(chat, [])]
        rules = {
            "chat not found": chat in self.chats,
            "message thread not found": body.get("message_thread_id", 0) in threads,
            "message text is empty": text.strip(),
            "message is too long": len(text.encode("utf-16-le")) <= 2 * 4096,
            "can't parse entities": "parse_mode" not in body,
            "object expected as reply markup": isinstance(body.get("reply_markup", {}), dict),
            "BUTTON_DATA_INVALID": all(1 <= len(data.encode()) <= 64 for data in buttons(body).values()),
        }
        if broken := [rule for rule, kept in rules.items() if not kept]:
            return self.refuse(400, f"Bad Request: {broken[0]}")
        self.keep(body, text)
        return {"message_id": len(self.bodies), "chat": {"id": chat}, "text": text}

    async def _poll(self, body):
        self.allowed_updates = body.get("allowed_updates", self.allowed_updates)
        self.updates = [each for each in self.updates if each["update_id"] >= body.get("offset", 0)]
        self.conflicts += self.poller is not None
        self.poller = me = object()
        self.changed()
        try:
            with anyio.move_on_after(min(body.get("timeout", 0), 50)):
                await self.until(lambda: self._waiting(body) or self.poller is not me)
            if self.poller is not me:
                return self.refuse(409, "Conflict: terminated by other getUpdates request")
            return [each for each in self._waiting(body) if "over" not in each][:100]
        finally:
            self.poller = None if self.poller is me else self.poller

    def _waiting(self, body):
        return [each for each in self.updates if each["update_id"] >= body.get("offset", 0)]

    async def _answer(self, body):
        if body["callback_query_id"] not in self.open_queries:
            return self.refuse(400, "Bad Request: query is too old")
        if len(body["text"]) > 200:
            return self.refuse(400, "Bad Request: MESSAGE_TOO_LONG")
        self.open_queries.remove(body["callback_query_id"])
        self.answers.append(body["text"])
        return True

    def query(self, sent, label, user):
        """What Telegram makes of a press on a button of a message that it took."""
        origin = {"message_id": 1, "date": 1799060400, "chat": {"id": sent["chat_id"]}}
        origin |= {key: sent[key] for key in sent.keys() & {"message_thread_id"}}
        self.next_id += 1
        self.open_queries.add(id := str(self.next_id))
        return {"id": id, "from": {"id": user}, "message": origin, "data": buttons(sent)[label]}

    def push(self, **update):
        self.next_id += 1
        self.updates.append({"update_id": self.next_id, **update})
        self.changed()

    async def press(self, sent, label, user):
        """Returns the answer that the user sees."""
        await self.until(lambda: "callback_query" in self.allowed_updates)
        self.push(callback_query=(query := self.query(sent, label, user)))
        await self.until(lambda: query["id"] not in self.open_queries)
        return self.answers[-1]


def buttons(sent):
    rows = sent.get("reply_markup", {}).get("inline_keyboard", [])
    return {button["text"]: button["callback_data"] for row in rows for button in row}
