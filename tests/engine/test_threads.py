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


def test_a_users_code_lifts_the_limit_inside_work_and_beside_it():
    sw.fit(np.arange(9), np.arange(9))
    with threadpool_limits(2), ThreadPoolExecutor(1) as worker:
        with one_blas_thread():
            with users_blas_threads():
                assert counts() == {2}
            assert 1 in counts()
        work = one_blas_thread()
        with users_blas_threads():
            worker.submit(work.__enter__).result()
            assert counts() == {2}
            with one_blas_thread():
                assert 1 in counts()
        assert 1 in counts()
        worker.submit(work.__exit__, None, None, None).result()
        assert counts() == {2}
