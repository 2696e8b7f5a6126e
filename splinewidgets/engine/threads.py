"""Small linear algebra on one thread.

numpy and scipy each bring a pool of BLAS threads. On thousands of small products the pools wait
on each other, and the work takes several times as long as it does with none.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock = Lock()
_limit = ExitStack()
_holders = 0


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread(wanted: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread. The setting is the process's, so the last to leave restores it."""
    global _holders
    with _lock:
        if wanted and not _holders:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _holders += wanted
    try:
        yield
    finally:
        with _lock:
            _holders -= wanted
            if not _holders:
                _limit.close()
