"""Servers on loopback for sinks to talk to. Each refuses what its service documents as refused."""

import asyncio
import json
import re
import time
from itertools import accumulate

import anyio
from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from reactor import Message
from tests.support import at

TOKEN = "7001:hush-hush_bot"
BOT = {"id": 7001, "is_bot": True, "username": "Home_Bot"}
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
        """Each with its topics."""
        self.moved, self.blocked, self.asked = {}, set(), []
        self.poll_faults, self.updates, self.answers, self.open_queries = [], [], [], set()
        self.polls, self.conflicts, self.poller, self.next_id = 0, 0, None, 500
        self.allowed_updates, self.webhook = None, ""
        self.calls, self.broken = [], {}
        """Every method called, with its arguments; and the status with which a method always fails."""
        self.posts, self.menus = [], {}
        """Each message of the bot's as it reads now, in the order of `bodies`; and the commands by scope."""

    def faults_for(self, request):
        if request.path.endswith("/getUpdates"):
            self.polls += 1
            return self.poll_faults
        return self.faults if request.path.endswith("/sendMessage") else []

    def refuse(self, status, words, **parameters):
        parameters |= {"retry_after": 17} if status == 429 else {}
        body = {"ok": False, "error_code": status, "description": words, "parameters": parameters}
        return web.json_response(body, status=status)

    def _broken_rule(self, rules):
        broken = [rule for rule, kept in rules.items() if not kept]
        return self.refuse(400, f"Bad Request: {broken[0]}") if broken else None

    def called(self, method):
        return [body for name, body in self.calls if name == method]

    async def take(self, request, raw):
        _, bot, method = request.path.split("/")
        if bot != f"bot{TOKEN}":
            return self.refuse(401, "Unauthorized")
        self.calls.append((method, body := json.loads(raw)))
        if method in self.broken:
            return self.refuse(self.broken[method], "no")
        methods = {
            "sendMessage": self._send,
            "editMessageText": self._edit,
            "editMessageReplyMarkup": self._edit,
            "getUpdates": self._poll,
            "answerCallbackQuery": self._answer,
            "sendChatAction": self._act,
            "getMe": self._me,
            "getWebhookInfo": self._webhook_info,
            "setMyCommands": self._set_menu,
            "deleteMyCommands": self._set_menu,
        }
        result = await methods[method](body)
        return (
            result if isinstance(result, web.Response) else web.json_response({"ok": True, "result": result})
        )

    def _place_rules(self, body):
        return {
            "chat not found": body["chat_id"] in self.chats,
            "message thread not found": body.get("message_thread_id", 0)
            in [0, *self.chats.get(body["chat_id"], [])],
        }

    async def _send(self, body):
        self.asked.append(chat := body["chat_id"])
        if chat in self.moved:
            words = "Bad Request: group chat was upgraded to a supergroup chat"
            return self.refuse(400, words, migrate_to_chat_id=self.moved[chat])
        if chat in self.blocked:
            return self.refuse(403, "Forbidden: bot was blocked by the user")
        if (refusal := self._broken_rule(self._place_rules(body) | text_rules(body))) is not None:
            return refusal
        self.keep(body, body["text"])
        self.posts.append(self.post(BOT, chat, body.get("message_thread_id")) | content(body))
        return self.posts[-1]

    async def _edit(self, body):
        [post] = [each for each in self.posts if each["message_id"] == body["message_id"]]
        body = body if "text" in body else {"text": post["text"], "entities": post["entities"]} | body
        rules = {
            "message to edit not found": body["chat_id"] == post["chat"]["id"],
            "message is not modified": content(body) != content(post),
        }
        if (refusal := self._broken_rule(rules | text_rules(body))) is not None:
            return refusal
        post.update(content(body))
        return post

    async def _poll(self, body):
        if self.webhook:
            return self.refuse(409, "Conflict: can't use getUpdates method while webhook is active")
        self.allowed_updates = body.get("allowed_updates", self.allowed_updates)
        self.updates = self._waiting(body)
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

    async def _act(self, body):
        refusal = self._broken_rule(self._place_rules(body))
        return True if refusal is None else refusal

    async def _me(self, body):
        return BOT | {"can_read_all_group_messages": False}

    async def _webhook_info(self, body):
        chosen = {"allowed_updates": self.allowed_updates} if self.allowed_updates else {}
        return {"url": self.webhook, "pending_update_count": len(self.updates), **chosen}

    async def _set_menu(self, body):
        commands = {each["command"]: each["description"] for each in body.get("commands", [])}
        rules = {
            "BOT_COMMAND_INVALID": all(re.fullmatch("[a-z0-9_]{1,32}", name) for name in commands),
            "BOT_COMMAND_DESCRIPTION_INVALID": all(1 <= len(about) <= 256 for about in commands.values()),
        }
        if (refusal := self._broken_rule(rules)) is not None:
            return refusal
        self.menus[tuple(body.get("scope", {"type": "default"}).values())] = commands
        return True

    def post(self, user, chat, topic=None):
        """A new message, as yet without content. In a topic it replies to the notice that opened that."""
        self.next_id += 1
        post = {"message_id": self.next_id, "date": int(time.time()), "from": user, "chat": {"id": chat}}
        if topic:
            opening = {"message_id": topic, "chat": {"id": chat}, "forum_topic_created": {"name": "Home"}}
            opening |= {"from": {"id": 99}}
            post |= {"message_thread_id": topic, "is_topic_message": True, "reply_to_message": opening}
        return post

    def written(self, text, user=ANN, chat=ANN, topic=None, **fields):
        """What Telegram makes of a person's message. Its mentions are found here only in ASCII text."""
        mentions = [
            {"type": "mention", "offset": found.start(), "length": len(found[0])}
            for found in re.finditer(r"(?<!\w)@\w+", text or "")
        ]
        words = {"text": text, "entities": mentions} if text else {}
        return self.post({"id": user, "is_bot": False}, chat, topic) | words | fields

    def write(self, text, *where, **fields):
        self.push(message=(post := self.written(text, *where, **fields)))
        return post

    def shown(self, sent):
        """How a message that it took reads now."""
        return next(post for body, post in zip(self.bodies, self.posts, strict=True) if body is sent)

    def query(self, sent, label, user):
        """What Telegram makes of a press on a button of a message that it took."""
        self.next_id += 1
        self.open_queries.add(id := str(self.next_id))
        return {
            "id": id,
            "from": {"id": user},
            "message": dict(self.shown(sent)),
            "data": buttons(sent)[label],
        }

    def push(self, **update):
        """Queue an update, unless the bot has left its kind out."""
        self.next_id += 1
        if "over" in update or not self.allowed_updates or update.keys() <= set(self.allowed_updates):
            self.updates.append({"update_id": self.next_id, **update})
        self.changed()

    async def confirmed(self):
        await self.until(lambda: not self.updates)

    async def press(self, sent, label, user):
        """Returns the answer that the user sees."""
        self.push(callback_query=self.query(sent, label, user))
        await self.confirmed()
        return self.answers[-1]


def content(body):
    """What Telegram keeps of a text. It drops the entities past a hundred without a word."""
    keyboard = body.get("reply_markup", {"inline_keyboard": []})
    return {"text": body["text"], "entities": body.get("entities", [])[:100], "reply_markup": keyboard}


def text_rules(body):
    text, entities = body["text"], body.get("entities", [])
    edges = {0, *accumulate(len(char.encode("utf-16-le")) // 2 for char in text)}
    spans = [(each["offset"], each["offset"] + each["length"], each["type"]) for each in entities]
    return {
        "message text is empty": re.sub(r"[\s\u200b-\u200f\u2800]", "", text),
        "message is too long": max(edges) <= 4096,
        "can't parse entities": "parse_mode" not in body,
        "entity is outside the text or within a character": all(
            start < end and {start, end} <= edges for start, end, _ in spans
        ),
        "code has another style": not any(
            kind in ("code", "pre") and other not in (kind, "blockquote") and first < end and start < last
            for start, end, kind in spans
            for first, last, other in spans
        ),
        "object expected as reply markup": isinstance(body.get("reply_markup", {}), dict),
        "BUTTON_DATA_INVALID": all(1 <= len(data.encode()) <= 64 for data in buttons(body).values()),
    }


def styled(sent):
    """Each entity's type and the text that it covers."""
    units = sent["text"].encode("utf-16-le")
    return [
        (each["type"], units[2 * each["offset"] :][: 2 * each["length"]].decode("utf-16-le"))
        for each in sent.get("entities", [])
    ]


def buttons(sent):
    rows = sent.get("reply_markup", {}).get("inline_keyboard", [])
    return {button["text"]: button["callback_data"] for row in rows for button in row}
