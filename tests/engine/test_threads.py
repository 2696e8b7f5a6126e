from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import splinewidgets as sw
from splinewidgets.engine.threads import one_blas_thread, users_blas_threads


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_work_restores_the_users_setting():
    sw.fit(np.arange(9), np.arange(9))
    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in counts()
        second.__exit__(None, None, None)
        assert counts() == {2}


def test_a_users_fitter_has_the_users_setting():
    sw.fit(np.arange(9), np.arange(9))
    with threadpool_limits(2), one_blas_thread():
        with users_blas_threads():
            assert counts() == {2}
        assert 1 in counts()


def test_work_on_a_thread_gives_way_to_a_cell():
    def step():
        with one_blas_thread():
            return counts()

    sw.fit(np.arange(9), np.arange(9))
    with ThreadPoolExecutor(1) as worker:
        users = worker.submit(threadpool_limits, 2).result()
        work = one_blas_thread()
        worker.submit(work.__enter__).result()
        with users_blas_threads():
            during = worker.submit(step).result()
        after = worker.submit(step).result()
        worker.submit(work.__exit__, None, None, None).result()
        worker.submit(users.__exit__, None, None, None).result()
    assert during == {2}
    assert 1 in after
