"""Set-up for the child processes of a pool."""

import multiprocessing
import os
import signal
import threading


def exit_with_parent() -> None:
    """Ignores SIGINT, since the parent shuts the pool down, and exits if the parent dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
