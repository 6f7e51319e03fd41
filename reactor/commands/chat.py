from reactor.commands import buttons
class Hearing:
    def __init__(self, instance): self._instance = instance
    async def press(self, data, recipient, key=None):
        return await buttons.act_on(self._instance(), data, recipient)
