"""A sink for tests."""

from reactor.model.records import Message


class RecordingSink:
    """Keeps what it is sent in `messages`. It first raises each of `faults`, one for each attempt."""

    def __init__(self, *faults: BaseException, name: str = "recording") -> None:
        self.name = name
        self.faults = list(faults)
        self.messages: list[Message] = []

    async def send(self, message: Message) -> None:
        if self.faults:
            raise self.faults.pop(0)
        self.messages.append(message)

    @property
    def texts(self) -> list[str]:
        return [message.text for message in self.messages]
