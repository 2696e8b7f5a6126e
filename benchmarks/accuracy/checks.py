"""A second set of problems, in the form of `cases`, and data that are not plain measurements."""

import numpy as np
from scipy.special import expit

SEEDS = range(10)


def _spectrum(x):
    peaks = [(1, 0.2, 0.02), (0.6, 0.55, 0.05), (0.8, 0.7, 0.012)]
    return sum(height / (1 + ((x - centre) / width) ** 2) for height, centre, width in peaks)


TRUTHS = {
    "flat": (lambda x: 0 * x, 100, 1.0, "uniform"),
    "bend": (lambda x: 1.6 * (x - 0.4) ** 2, 200, 0.5, "uniform"),
    "decay": (lambda x: np.exp(-6 * x), 80, 0.08, "uniform"),
    "sigmoid": (lambda x: expit(25 * (x - 0.45)), 250, 0.15, "uniform"),
    "spectrum": (_spectrum, 600, 0.06, "uniform"),
    "step": (lambda x: np.sin(3 * x) + (x > 0.37), 300, 0.25, "uniform"),
    "ripple": (lambda x: np.sin(7 * x) + 0.25 * np.cos(31 * x), 350, 0.4, "uniform"),
    "logarithm": (lambda x: np.log(x + 0.02), 150, 0.5, "skewed"),
    "few": (lambda x: np.cos(5 * x), 50, 0.3, "uniform"),
    "damped": (lambda x: np.exp(-4 * x) * np.cos(30 * x), 400, 0.1, "uniform"),
}

TABLES = {
    "faithful": ("datasets", "faithful", ["waiting"], "eruptions", "gaussian"),
    "Boston": ("MASS", "Boston", ["lstat"], "medv", "gaussian"),
    "Auto": ("ISLR", "Auto", ["horsepower"], "mpg", "gaussian"),
    "UN": ("carData", "UN", ["ppgdp"], "infantMortality", "gaussian"),
    "Default": ("ISLR", "Default", ["balance"], "default", "binomial"),
    "kyphosis": ("rpart", "kyphosis", ["Age"], "Kyphosis", "binomial"),
    "stations": ("datasets", "quakes", ["mag"], "stations", "poisson"),
    "airquality": ("datasets", "airquality", ["Temp", "Wind"], "Ozone", "gaussian"),
    "epil by subject": ("MASS", "epil", ["base"], "y", "poisson"),
}


def _subjects(rng, x, truth):
    subject = rng.permutation(len(x)) % 30
    own = rng.normal(size=(3, 30))[:, subject]
    return truth + own[0] + own[1] * x + 0.7 * own[2] * np.sin(7 * x), subject


def growing_noise(rng, x, truth):
    return truth + rng.normal(size=len(x)) * (0.05 + x**2), {}


def skewed_noise(rng, x, truth):
    return truth + 0.5 * (rng.exponential(size=len(x)) - 1), {}


def overdispersed_counts(rng, x, truth):
    exposure = np.full(len(x), 10.0)
    counts = rng.negative_binomial(2, 2 / (2 + exposure * np.exp(truth)))
    return counts, {"family": "poisson", "offset": np.log(exposure)}


def yes_or_no(rng, x, truth):
    return rng.random(len(x)) < expit(truth), {"family": "binomial"}


def subjects_as_groups(rng, x, truth):
    y, subject = _subjects(rng, x, truth)
    return y + rng.normal(0, 0.3, len(x)), {"groups": subject}


def subjects_as_clusters(rng, x, truth):
    y, subject = _subjects(rng, x, truth)
    return y + rng.normal(0, 0.3, len(x)), {"cluster": subject}


#: Each gives y and the options of the fit, for a truth on the link scale.
NOISES = (
    growing_noise,
    skewed_noise,
    overdispersed_counts,
    yes_or_no,
    subjects_as_groups,
    subjects_as_clusters,
)
