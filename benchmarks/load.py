"""Posts to a port on loopback, doing as little as a client can: python -m benchmarks.load PORT COUNT"""

import json
import re
import selectors
import socket
import sys
import time

from benchmarks import work
from benchmarks.work import Figures

PATH = "/hooks/bench"
TOKEN = "only-for-this-benchmark"

_BODY = b'{"text": "Build 4711 finished", "status": "passed", "branch": "main"}'
_REQUEST = (
    f"POST {PATH} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {TOKEN}\r\n"
    f"Content-Type: application/json\r\nContent-Length: {len(_BODY)}\r\n\r\n"
).encode() + _BODY
_LENGTH = re.compile(rb"Content-Length: (\d+)")


def _whole(answer: bytes) -> bool:
    head, ended, body = answer.partition(b"\r\n\r\n")
    return bool(ended and (length := _LENGTH.search(head)) and len(body) >= int(length[1]))


def post(port: int, count: int) -> Figures:
    """Each connection has one request under way."""
    lines = [socket.create_connection(("127.0.0.1", port), 10) for _ in range(min(work.PRODUCERS, count))]
    selector, unread = selectors.DefaultSelector(), dict.fromkeys(lines, b"")
    start, cpu = time.perf_counter(), time.process_time()
    for line in lines:
        line.setblocking(False)
        selector.register(line, selectors.EVENT_READ, line)
        line.sendall(_REQUEST)
    sent, answered = len(lines), 0
    while answered < count:
        if time.perf_counter() - start > work.PATIENCE:
            raise work.NotDone(f"only {answered} of {count} requests were answered")
        for key, _ in selector.select(1):
            line = key.data
            if not (more := line.recv(4096)):
                raise work.NotDone("the server closed a connection")
            unread[line] += more
            if _whole(unread[line]):
                work.expect("status", unread[line][9:12], b"202")
                unread[line], answered = b"", answered + 1
                if sent < count:
                    line.sendall(_REQUEST)
                    sent += 1
    seconds = time.perf_counter() - start
    return {"rate": count / seconds, "client": 100 * (time.process_time() - cpu) / seconds}


if __name__ == "__main__":
    print(json.dumps(post(int(sys.argv[1]), int(sys.argv[2]))))
