"""Taking a model's reasoning and packaging off its reply."""

import re

_THINK = "(?:think|thinking|thought|thoughts|reasoning|reflection|scratchpad)"
_REASONING = re.compile(
    rf"(?P<open><{_THINK}>|\[THINK\]|◁think▷|<\|channel\|>analysis<\|message\|>)"
    rf"|</{_THINK}>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>",
    re.IGNORECASE,
)
_PACKAGING = re.compile(
    r"</?(?:final|final_answer|answer|response|reply|output)>|</s>\Z"
    r"|<\|start\|>assistant|<\|(?:im_end|eot_id|end|endoftext|return)\|>|<end_of_turn>",
    re.IGNORECASE,
)
_FENCED = re.compile(r"(```|~~~)(?:(?:json|text|txt|plaintext|markdown|md)?[ \t]*\r?\n|json(?=\s*\{))", re.I)
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\xad]")
_QUOTED = re.compile(r"`[^`]*`|'[^']*'|\"[^\"]*\"")
_IN_SENTENCE = re.compile(r"\w <[^>]*>(?: [a-z]|[.,;:]|\Z)")


def unwrap(text: str) -> str:
    text = _without_reasoning(_INVISIBLE.sub("", text).strip())
    text = _PACKAGING.sub(lambda tag: tag[0] if is_mentioned(tag.string, *tag.span()) else "\n", text).strip()
    fence = _FENCED.match(text)
    if fence and text.endswith(fence[1]) and text.count(fence[1]) == 2:
        return text[fence.end() : -3].strip()
    return text


def _without_reasoning(text: str) -> str:
    kept: list[str] = []
    position, opened_at = 0, None
    for tag in _REASONING.finditer(text):
        if is_mentioned(tag.string, *tag.span()) and opened_at is None:
            continue
        first = not kept
        kept.append(text[position : tag.start()])
        position = tag.end()
        if tag["open"]:
            if opened_at is None:
                opened_at = len(kept)
        elif opened_at is not None:
            del kept[opened_at:]
            opened_at = None
        elif first and position < len(text):
            # Some chat templates open the block themselves. With nothing after it, this may be the reply.
            kept = [""]
    return "\n".join(filter(None, [*kept, text[position:]]))


def is_mentioned(text: str, start: int, end: int) -> bool:
    """An alert may be about a tag: "the bot prints </think> to customers"."""
    quoted = start >= 1 and _QUOTED.fullmatch(text, start - 1, end + 1)
    return bool(quoted or (start >= 2 and _IN_SENTENCE.match(text, start - 2, end + 2)))
