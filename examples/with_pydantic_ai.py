"""A pydantic-ai agent as the engine. It gets the wake's prompt and tools, and its usage counts for budgets.

pip install "pydantic-ai-slim[openai]"
OLLAMA_BASE_URL=http://127.0.0.1:11434/v1 python with_pydantic_ai.py ollama:qwen3
"""

import shutil
import sys

import pydantic_ai
from pydantic_ai.models import Model

from reactor import Agent, Budget, CalendarTools, Every, Reactor, Wake, tool


@tool(action="read")
def free_gigabytes(path: str) -> float:
    """The free space on the disk that holds a path."""
    return round(shutil.disk_usage(path).free / 1e9, 1)


def home(model: Model | str) -> Agent:
    async def think(wake: Wake) -> str:
        # Made for each wake, since the tools are: they hold only what this wake may do.
        result = await pydantic_ai.Agent(model, tools=wake.tools).run(wake.prompt)
        wake.usage.tokens_in += result.usage.input_tokens
        wake.usage.tokens_out += result.usage.output_tokens
        return result.output

    task = Every("disk", "Tell me if / has less than 5 GB free.", "6h", action="write_local")
    return Agent(
        "home",
        think,
        triggers=[task],
        tools=[free_gigabytes, CalendarTools()],
        budget=Budget(tokens_per_day=200_000),
    )


if __name__ == "__main__":
    Reactor(home(sys.argv[1])).serve()
