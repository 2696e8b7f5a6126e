import tracemalloc

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw

T = np.linspace(1800, 1000, 300)


@pytest.fixture(scope="module")
def values():
    values = np.random.default_rng(0).normal(size=(500, 300)).cumsum(axis=1)
    values[3, 40:43] = np.nan
    return values


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def analyse(values, split):
    curves = sw.Curves(T, values)
    path = sw.select_knots(curves, max_knots=12, split=split)
    return path, sw.fpca(curves, sw.Splinet(path[12], domain=curves.domain), n_components=4)


def assert_same(found, expected):
    assert_array_equal(found[0].added, expected[0].added)
    for name in ("train_amse", "validation_amse", "p_values"):
        assert_allclose(getattr(found[0], name), getattr(expected[0], name), rtol=1e-9)
    assert_allclose(found[1].projection.errors, expected[1].projection.errors, rtol=1e-10)
    assert_allclose(found[1].scores, expected[1].scores, atol=1e-9)


@pytest.mark.parametrize(("split", "chunks"), [("curves", (45, 300)), ("points", (200, 100))])
def test_two_workers_give_the_in_memory_results(cluster, values, split, chunks):
    with cluster.as_current():
        assert_same(analyse(da.from_array(values, chunks), split), analyse(values, split))
    executed = cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(executed) == 2
    assert sum(executed.values()) > 0


@pytest.mark.parametrize("split", ["curves", "points"])
def test_a_memory_map_gives_the_in_memory_results(tmp_path, values, split):
    np.save(tmp_path / "values.npy", values.astype(np.float32))
    mapped = np.load(tmp_path / "values.npy", mmap_mode="r")
    assert_same(analyse(mapped, split), analyse(values.astype(np.float32), split))


def test_a_memory_map_is_never_loaded_whole(tmp_path):
    mapped = np.memmap(tmp_path / "values", float, "w+", shape=(2000, 3000))
    mapped[:] = np.random.default_rng(0).uniform(size=(2000, 1)) * np.arange(3000)
    tracemalloc.start()
    curves = sw.Curves(np.arange(3000), mapped)
    sw.fpca(curves, sw.Splinet(sw.select_knots(curves, max_knots=3)[3], domain=curves.domain))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 4


def test_rows_of_a_dask_array_can_be_taken_in_any_order(values):
    rows = [499, 3, 3, 120]
    curves = sw.Curves(T, da.from_array(values, (50, 300))).take(rows)
    basis = sw.Splinet([1400], domain=curves.domain)
    assert_array_equal(curves.values, values[rows])
    assert_allclose(
        sw.project(curves, basis).coef, sw.project(sw.Curves(T, values), basis).coef[rows]
    )


def test_infinity_is_found_when_it_is_read():
    values = np.zeros((4, 300))
    values[2, 5] = np.inf
    with pytest.raises(ValueError, match="row 2 is infinite"):
        sw.select_knots(sw.Curves(T, da.from_array(values)), validation=None)
