import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from splinewidgets import simulate


def test_the_sparse_model_has_the_papers_matrix_and_orthonormal_components():
    sample = simulate.sparse_curves(2, n_points=20)
    half, third = 2**-0.5, 3**-0.5
    assert_allclose(sample.loadings[0], [half, 0, 0, 0, half, 0, 0, 0, 0])
    assert_allclose(sample.loadings[3], [0, 0, 0, third, 0, 0, 0, third, third])
    t = np.linspace(0, 1, 4001)
    values = np.array([component(t) for component in sample.components])
    assert_allclose(np.trapezoid(values[:, None] * values, t), np.eye(4), atol=1e-6)


def test_coefficients_have_the_covariance_of_the_papers_equation_7():
    sample = simulate.sparse_curves(8000, n_points=400)
    t = sample.curves.t
    coef = sample.curves.values @ sample.basis(t) * t[1]
    expected = sample.loadings.T * sample.eigenvalues @ sample.loadings + 0.1 * np.eye(9)
    variances = np.diag(expected)
    errors = np.sqrt((np.outer(variances, variances) + expected**2) / 8000)
    assert np.abs((np.cov(coef.T) - expected) / errors).max() < 4


def test_without_noise_the_curves_are_the_scored_components():
    sample = simulate.sparse_curves(3, n_points=50, noise_variance=0)
    components = [component(sample.curves.t) for component in sample.components]
    assert_allclose(sample.curves.values, sample.scores @ components, atol=1e-12)
    assert_array_equal(sample.curves.values, sample.signal.values)


def test_bridges_are_pinned_and_have_a_bridges_covariance():
    bridges = simulate.bridge_functionals(20_000, n_points=6).bridges
    t = bridges.t
    assert_array_equal(bridges.values[:, [0, -1]], 0)
    assert_allclose(np.cov(bridges.values.T), np.minimum.outer(t, t) - np.outer(t, t), atol=0.01)


def test_a_peak_is_its_height_times_the_exponential_of_the_bridge():
    sample = simulate.bridge_functionals(4, n_points=11)
    expected = sample.parameters["height_3"] * np.exp(sample.bridges.values[:, 7])
    assert_allclose(sample.curves.values[:, 7], expected)


def test_the_oscillator_agrees_with_scipys_solver():
    sample = simulate.bridge_functionals(3, functional="oscillator", n_points=2000)
    for row, (frequency, damping) in enumerate(sample.parameters.to_numpy()):
        omega = 2 * np.pi * frequency
        system = ([omega**2, 0], [1, 2 * damping * omega, omega**2])
        expected = signal.lsim(system, sample.bridges.values[row], sample.curves.t)[1]
        assert_allclose(sample.curves.values[row], expected, atol=1e-3)


SAMPLES = {
    "sparse": lambda n=3, **options: simulate.sparse_curves(n, **options).curves.values,
    "bridge": lambda n=3, **options: simulate.bridge_functionals(n, **options).curves.values,
    "drive": lambda n=3, **options: simulate.drive(n, **options).force.values,
    "slepian": lambda n=3, **options: simulate.slepian(n, **options).force.values,
    "visits": lambda n=3, **options: simulate.repeated_visits(n, **options).data["marker"].tolist(),
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_the_seed_decides_the_sample(sample):
    assert_array_equal(sample(), sample())
    assert_array_equal(sample(rng=5), sample(rng=np.random.default_rng(5)))
    assert not np.array_equal(sample(rng=5), sample(rng=6))


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_bad_counts_are_refused(sample):
    with pytest.raises(ValueError, match="at least 1"):
        sample(0)
    with pytest.raises(TypeError, match="whole number"):
        sample(2.5)
    with pytest.raises(ValueError, match="limit of 50,000,000"):
        sample(10**9)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sparse", {"noise_variance": -1}, "0 or more"),
        ("bridge", {"functional": "peak"}, "'peaks'"),
        ("drive", {"road": "Laplace"}, "'laplace'"),
        ("drive", {"window": (5, 0)}, "window"),
        ("drive", {"window": (0, np.nan)}, "window"),
        ("slepian", {"window": (1, 5)}, "contain 0"),
        ("slepian", {"level": 0}, "from 0.5 to 20"),
        ("slepian", {"crossing": "tyre"}, "'wheel'"),
    ],
)
def test_bad_options_name_their_cause(name, options, message):
    with pytest.raises(ValueError, match=message):
        SAMPLES[name](**options)
