"""Keeps matrix products on one thread. On more they round in another way, and a network that is
trained by them would differ from one machine to the next."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _limits, _users = threading.Lock(), ExitStack(), [0]


@cache
def _controller(has_scipy: bool) -> Any:
    """SciPy brings a library of its own, so it looks again once that is loaded."""
    import numpy  # noqa: F401
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit is the process's, so it lasts until the last of several fits has ended."""
    with _lock:
        if not _users[0] and os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # as commands have it
            controller = _controller("scipy.linalg" in sys.modules)
            _limits.enter_context(controller.limit(limits=1, user_api="blas"))
        _users[0] += 1
    try:
        yield
    finally:
        with _lock:
            _users[0] -= 1
            if not _users[0]:
                _limits.close()
