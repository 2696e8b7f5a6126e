import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import splinewidgets as sw
from splinewidgets.engine.threads import one_blas_thread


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
