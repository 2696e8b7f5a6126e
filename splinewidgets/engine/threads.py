"""Small linear algebra on one thread.

numpy and scipy each bring a pool of BLAS threads. On thousands of small products the pools wait
on each other, and the work takes several times as long as it does with none.

The limit may be the whole process's, and only the thread that set it can lift it. So one thread
holds it at a time, and gives it up at its next request if any thread is running a user's code. On
each thread the innermost request counts.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from threading import Lock, get_ident

from threadpoolctl import ThreadpoolController

#: Square matrices of this order gain from threads.
WORTH_THREADS = 1000

_lock = Lock()
_limit = ExitStack()
_holder: int | None = None
#: The thread of each request, oldest first, and whether it asks for the limit.
_requests: dict[object, tuple[int, bool]] = {}


def one_blas_thread(wanted: bool = True) -> AbstractContextManager[None]:
    """Hold BLAS to one thread, if that is `wanted`."""
    return _request(limited=True) if wanted else nullcontext()


def users_blas_threads() -> AbstractContextManager[None]:
    """Give BLAS the user's own setting, for a fitter or a cell of theirs."""
    return _request(limited=False)


@contextmanager
def _request(limited: bool) -> Iterator[None]:
    key = object()
    try:
        with _lock:
            _requests[key] = get_ident(), limited
            _settle()
        yield
    finally:
        with _lock:
            _requests.pop(key, None)
            _settle()


def _settle() -> None:
    global _holder
    here, innermost = get_ident(), dict(_requests.values())
    wanted = here in innermost and all(innermost.values())
    if wanted and _holder is None:
        _holder = here
        _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
    elif not wanted and _holder == here:
        _holder = None
        _limit.close()


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
