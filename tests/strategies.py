"""Hypothesis strategies for bases and splines on [0, 10]."""

from collections import Counter

import numpy as np
from hypothesis import strategies as st

import splinewidgets as sw

seeds = st.integers(0, 2**16)


@st.composite
def bases(draw, boundaries=("free", "natural", "zero", "periodic"), most_knots=7, highest_degree=5):
    """Knots on quarters, so that they repeat now and then and survive a large offset exactly."""
    degree, boundary = draw(st.integers(0, highest_degree)), draw(st.sampled_from(boundaries))
    least = {"zero": degree, "natural": int(degree in (2, 4))}.get(boundary, 0)
    quarters = st.lists(st.integers(1, 39), min_size=least, max_size=max(least, most_knots))
    knots = draw(quarters.filter(lambda k: max(Counter(k).values(), default=0) <= degree + 1))
    return sw.BSplineBasis(np.array(knots) / 4, degree=degree, domain=(0, 10), boundary=boundary)


@st.composite
def splines(draw):
    basis = draw(bases())
    return sw.Spline(basis, np.random.default_rng(draw(seeds)).normal(size=basis.n_basis))
