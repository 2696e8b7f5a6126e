"""Knots, projection and FPCA of a file several times larger than the Dask workers' memory."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import splinewidgets as sw
from benchmarks.harness import Table, at_most, duration, verdict
from splinewidgets.engine.arrays import Floats

_WORKERS = 2
_WORKER_LIMIT = 400 * 10**6
_CURVES, _POINTS = 16_000, 20_000
_CHUNK_CURVES = 100
_T = np.linspace(1_000, 20_000, _POINTS)


def tables() -> Iterator[Table]:
    with TemporaryDirectory() as folder:
        file = Path(folder) / "spectra.f64"
        _write_spectra(file)
        size = file.stat().st_size
        with _cluster() as client, _peak_memory(client) as peak:
            spread, cluster_times = _analyse(_dask_array(file))
        mapped, mapped_times = _analyse(np.memmap(file, float, "r", shape=(_CURVES, _POINTS)))
        assert_array_equal(spread.knots, mapped.knots)
        assert_allclose(spread.scores, mapped.scores, atol=1e-8)
    held = f"{peak[0] / 1e6:.0f} MB of {_WORKER_LIMIT / 1e6:.0f} MB"
    work = f"25 knots on two Dask workers; {size / 1e9:.2f} GB"
    yield at_most(work, "the memory map", cluster_times[0], mapped_times[0], 1.5)
    yield Table(
        "Larger than memory",
        ("Source", "25 knots", "Projection and FPCA", "Peak memory of a worker", "Met"),
        [
            (
                "Dask, two workers",
                *map(duration, cluster_times),
                held,
                verdict(peak[0] < _WORKER_LIMIT),
            ),
            ("Memory map", *map(duration, mapped_times), "", ""),
        ],
        method=f"{_CURVES:,} simulated spectra of {_POINTS:,} points in one file of "
        f"{size / 1e9:.2f} GB, {size / (_WORKERS * _WORKER_LIMIT):.1f} times the two workers' "
        "memory limits together. Both sources give the same knots and scores. The operating "
        "system may cache the file.",
    )


def _analyse(values: object) -> tuple[sw.FPCA, list[float]]:
    curves = sw.Curves(_T, values)
    start = time.perf_counter()
    knots = sw.select_knots(curves, max_knots=25)[25]
    middle = time.perf_counter()
    result = sw.fpca(curves, sw.Splinet(knots, domain=curves.domain), n_components=5)
    return result, [middle - start, time.perf_counter() - middle]


def _write_spectra(file: Path) -> None:
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((_T - rng.uniform(2_000, 19_000, (8, 1))) / 120) ** 2))
    with file.open("wb") as stream:
        for _ in range(_CURVES // _CHUNK_CURVES):
            noise = 0.1 * rng.random((_CHUNK_CURVES, _POINTS))
            (rng.gamma(2, size=(_CHUNK_CURVES, 8)) @ peaks + noise).tofile(stream)


def _read_chunk(file: str, block_id: tuple[int, int]) -> Floats:
    count = _CHUNK_CURVES * _POINTS
    return np.fromfile(file, count=count, offset=8 * count * block_id[0]).reshape(-1, _POINTS)


def _dask_array(file: Path) -> da.Array:
    chunks = ((_CHUNK_CURVES,) * (_CURVES // _CHUNK_CURVES), (_POINTS,))
    return da.map_blocks(_read_chunk, str(file), chunks=chunks, meta=np.empty((0, 0)))


@contextmanager
def _cluster() -> Iterator[Client]:
    cluster = LocalCluster(
        n_workers=_WORKERS,
        threads_per_worker=1,
        memory_limit=_WORKER_LIMIT,
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster) as client:
        yield client


@contextmanager
def _peak_memory(client: Client) -> Iterator[list[int]]:
    """The most resident memory of any worker. It fails if Dask had to restart one."""
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    peak, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            peak[0] = max(peak[0], *(worker.memory_info().rss for worker in workers))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
    if not all(worker.is_running() for worker in workers):
        raise RuntimeError("Dask restarted a worker that passed its memory limit")
