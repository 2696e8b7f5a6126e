"""Seeded spectra with a faint band under baselines, for calibrations and for classes."""

from typing import NamedTuple

import numpy as np

from splinewidgets.engine.arrays import Floats

T = np.linspace(0, 1, 300)
NEW_CURVES = 1000
_NOISE = 2e-4
_BASELINES = ("cosines", "polynomials", "broad bands")


class Problem(NamedTuple):
    """Training spectra and their outcomes, then new ones."""

    values: Floats
    y: np.ndarray
    new_values: Floats
    new_y: np.ndarray


def calibration(seed: int) -> tuple[Problem, Floats]:
    """One band follows the outcome, at 1 to 30 times the noise; and the best coefficients."""
    rng = np.random.default_rng(seed)
    count = round(_between(rng, 20, 300))
    y = rng.normal(size=count + NEW_CURVES)
    amounts = y + (spread := rng.uniform(0.1, 0.4)) * rng.normal(size=len(y))
    band = _between(rng, 1, 30) * _NOISE * _bands(rng, 1, 0.01, 0.04)
    background, covariance = _background(rng, len(y), seed)
    values = amounts[:, None] * band + background
    best = np.linalg.solve(covariance + (1 + spread**2) * band.T @ band, band[0])
    return Problem(values[:count], y[:count], values[count:], y[count:]), best


def classes(seed: int) -> Problem:
    """Three to six classes differ in the heights of three bands, at 1 to 10 times the noise."""
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(3, 7)
    count = n_classes * round(_between(rng, 8, 50))
    y = np.arange(count + NEW_CURVES) % n_classes
    amounts = rng.normal(size=(n_classes, 3))[y] + 0.4 * rng.normal(size=(len(y), 3))
    bands = _between(rng, 1, 10) * _NOISE * _bands(rng, 3, 0.01, 0.04)
    values = amounts @ bands + _background(rng, len(y), seed)[0]
    return Problem(values[:count], y[:count], values[count:], y[count:])


def _background(rng: np.random.Generator, count: int, seed: int) -> tuple[Floats, Floats]:
    """Three to eight shapes, the largest 50 to 5,000 times the white noise; and the covariance."""
    orders = np.arange(rng.integers(3, 9))[:, None]
    shapes = {
        "cosines": np.cos(np.pi * orders * T) * 0.4**orders,
        "polynomials": (2 * T - 1) ** orders * 0.5**orders,
        "broad bands": _bands(rng, len(orders), 0.05, 0.3),
    }[_BASELINES[seed % len(_BASELINES)]]
    loadings = _NOISE * np.vstack([_between(rng, 50, 5000) * shapes, np.eye(len(T))])
    return rng.normal(size=(count, len(loadings))) @ loadings, loadings.T @ loadings


def _bands(rng: np.random.Generator, count: int, narrowest: float, widest: float) -> Floats:
    centres, widths = rng.uniform([0.1, narrowest], [0.9, widest], (count, 2)).T[..., None]
    return np.exp(-(((T - centres) / widths) ** 2) / 2)


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
