"""The messages between gatebench and a supervisor, over the socket of one run.

1. gatebench sends the settings of the run.
2. The shell-to-be sends `{"pid": …}`. If it cannot be set up, `{"refused": …}` or `{"unconfined": …}` comes.
3. gatebench sends the command, its directory and its environment.
4. When the command has ended, the supervisor sends its status, with the trace if there is one.
5. For a sandboxed command, gatebench shuts down its side. The supervisor kills every process that is left,
   and sends the guard's report.
"""

import marshal
import socket

HEADER_BYTES = 4
# The requests that the server takes: to supervise a command, and to hold an overlay.
SUPERVISE, HOLD_OVERLAY = b"supervise", b"overlay"


def encode(message: object) -> bytes:
    body = marshal.dumps(message)  # type: ignore[arg-type]
    return len(body).to_bytes(HEADER_BYTES) + body


def body_size(header: bytes) -> int:
    return int.from_bytes(header)


decode = marshal.loads


def receive(connection: socket.socket) -> bytes:
    """Return the body of the next message. It is cut short if the other side has gone."""
    remaining = body_size(connection.recv(HEADER_BYTES, socket.MSG_WAITALL))
    chunks = []
    while remaining and (chunk := connection.recv(remaining, socket.MSG_WAITALL)):
        chunks.append(chunk)
        remaining -= len(chunk)
    return b"".join(chunks)
