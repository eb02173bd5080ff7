"""Forks a process for each request of gatebench's. A fork is far quicker than starting a Python."""

import gc
import os
import signal
import socket

from gatebench.syscalls import messages
from gatebench.syscalls.supervisor import Filters, Supervisor
lazy from gatebench.syscalls.overlay import hold_overlay


def serve() -> None:
    """Take requests from standard input, a socket, until gatebench has gone.

    Each comes with the socket for its messages. `SUPERVISE` adds the command's output, and for a traced
    command the file in which its writes are announced.
    """
    requests = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    filters = Filters()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so no child is left a zombie
    gc.disable()
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, 64, 3)
        if not request:
            return
        # The name is resolved before the fork, so that its module is imported once.
        hold = hold_overlay if request == messages.HOLD_OVERLAY else None
        if os.fork() == 0:
            try:
                requests.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for descriptor in descriptors:
                    os.set_inheritable(descriptor, False)
                connection = socket.socket(fileno=descriptors[0])
                if hold:
                    hold(connection)
                else:
                    announcements = descriptors[2] if len(descriptors) > 2 else None
                    Supervisor(connection, descriptors[1], announcements, filters).run()
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
