"""GET /healthz."""

from reactor.runtime.instance import Instance
from reactor.web.responses import Response, answer


async def health(instance: Instance) -> Response:
    if not (runtime := instance.serving):
        return answer(503, status="not running")
    if stage := runtime.writer.failing_stage:
        return answer(503, status=f"{stage} stage failing")
    return answer(503, status="store failing") if runtime.writer.fault else answer(200, status="ok")
