"""POST /hooks/NAME."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial

from reactor.agents.registry import HostedAgent
from reactor.agents.trigger import Context
from reactor.errors import BacklogFull, ConfigError, ReactorError, StoreError
from reactor.kernel import tracing
from reactor.runtime.instance import Instance
from reactor.runtime.run import Runtime
from reactor.system import logs
from reactor.text import storable
from reactor.triggers.webhook.request import Refused
from reactor.triggers.webhook.trigger import Webhook
from reactor.web.body import Bodies
from reactor.web.request import HttpRequest
from reactor.web.responses import Response, answer

_REFUSALS = 3


class Hooks:
    """Takes the webhooks' requests. Names are looked up on each, so agents may come and go."""

    def __init__(self, instance: Instance, bodies: Bodies) -> None:
        self._instance, self._registry = instance, instance.registry
        self._bodies = bodies
        self._contexts: dict[str, Context] = {}
        self._refusals_left: dict[str, int] = {}
        """How many more refusals in a row make a hook broken. One does, until it has taken a request."""

    async def handle(self, request: HttpRequest) -> Response:
        try:
            ids = await self._accept(request)
        except ReactorError as error:
            return _refusal(error)
        return answer(202, id=ids[0], ids=ids) if ids else answer(200, id=None, ids=[], filtered=True)

    async def _accept(self, request: HttpRequest) -> list[str]:
        if not (runtime := self._instance.serving):
            raise Refused(503, "the reactor is not running; try again later")
        hook, agent, trigger = await self._find(runtime, request.path.removeprefix("/hooks/"))
        context = self._context(runtime, hook.name, agent, trigger)
        subject = logs.Subject(agent.name, None, agent.recipient.name, self._instance.resources.repeats)
        try:
            with logs.about(subject), _senders_trace(hook, request):
                ids = await hook.receive(context, request.headers, partial(self._bodies.read, request))
        except (Refused, ConfigError, BacklogFull) as error:
            self._refusals_left[hook.name] = left = self._refusals_left.get(hook.name, 1) - 1
            if left == 0:
                await context.report(f"it refuses every request, with: {error}")
            raise
        self._refusals_left[hook.name] = _REFUSALS
        return ids

    async def _find(self, runtime: Runtime, name: str) -> tuple[Webhook, HostedAgent, str]:
        """Return the hook of that name, its agent, and its name among the agent's triggers.

        The sender is not yet known, so the refusal names nothing.
        """
        found = await runtime.presence.hook(name)
        if not found or not isinstance(hook := found[0].triggers[found[1]], Webhook):
            raise Refused(404, "there is no hook of that name")
        return hook, *found

    def _context(self, runtime: Runtime, hook: str, agent: HostedAgent, name: str) -> Context:
        """Return a hook's context. It is kept, because it knows which problem was reported last."""
        context = self._contexts.get(hook)
        if not context or context.writer is not runtime.writer or context.siblings is not agent.triggers:
            if len(self._contexts) > 2 * len(self._registry.hooks):
                self._contexts = {k: v for k, v in self._contexts.items() if k in self._registry.hooks}
            context = self._contexts[hook] = runtime.context(agent, name)
        return context


def _senders_trace(hook: Webhook, request: HttpRequest) -> AbstractContextManager[object]:
    """Go on with the sender's trace, if the hook checks its senders. A stranger must not decide what is sampled."""
    tracer = tracing.active() if hook.authenticated else None
    return tracer.continuing(request.headers.get("traceparent", "")) if tracer else nullcontext()


def _refusal(error: ReactorError) -> Response:
    """Answer an error. What may pass is a 503, the only refusal after which Alertmanager tries again."""
    match error:
        case Refused():
            status, cause = error.status, str(error)
        case ConfigError():
            status, cause = 400, str(error)
        case BacklogFull():
            status, cause = 503, str(error)
        case StoreError():  # its own text has our paths in it
            status, cause = 503, "the event could not be stored; try again later"
        case _:
            status, cause = 503, "the request cannot be taken now; try again later"
    return answer(status, error=storable(cause))
