"""What the browser benchmark's notebook shows: each explorer, and the same job with `interact`."""

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from scipy.interpolate import LSQBivariateSpline, make_lsq_spline

import splinewidgets as sw
import splinewidgets.widgets.explore

rng = np.random.default_rng(0)
x = np.sort(rng.uniform(0, 1, 10**6))
y = np.sin(12 * x**2) + rng.normal(0, 0.3, len(x))
knots = np.linspace(0, 1, 52)[1:-1]
u, v = rng.uniform(size=(2, 10**4))
z = np.sin(6 * u) * np.cos(5 * v) + rng.normal(0, 0.1, len(u))
grid = np.linspace(0, 1, 500)


def empty():
    slider, label = ipywidgets.IntSlider(50), ipywidgets.Label().add_class("timed-label")
    slider.observe(lambda change: setattr(label, "value", str(change.new)), "value")
    return ipywidgets.HBox([slider, label])


def curve():
    return sw.explore(x, y, knots=knots)


def logistic():
    return sw.explore(x, y > 0, knots=knots[::5], family="binomial")


def poisson():
    return sw.explore(x, rng.poisson(np.exp(y)), knots=knots[::5], family="poisson")


def outcome(name):
    """One of the other kinds of y, on 10,000 rows."""
    mean, subjects = np.exp(np.sin(6 * u)), np.arange(len(u)) // 10
    odds = mean * rng.lognormal(size=len(u) // 10)[subjects]
    values, options = {
        "gamma": (rng.gamma(2, mean), {"family": name}),
        "Tweedie": (rng.gamma(rng.poisson(mean**0.5), mean**0.5), {"family": "tweedie"}),
        "Student's t": (mean + rng.standard_t(3, len(u)), {"family": "student_t"}),
        "a quantile": (rng.gamma(2, mean), {"quantile": 0.9}),
        "subjects' yes or no": (v < odds / (1 + odds), {"family": "binomial", "groups": subjects}),
        "Cox": (rng.exponential(mean), {"family": "cox", "event": v < 0.7}),
    }[name]
    return sw.explore(u, values, n_knots=5, **options)


def scrub():
    return sw.explore(x, y, knots=knots, step=25)


def splinet():
    return sw.explore(sw.Splinet(np.linspace(0, 1, 198)[1:-1], domain=(0, 1)))


def surface():
    return sw.explore(np.column_stack([u, v]), z, n_knots=5)


def images():
    return sw.explore(sw.simulate.two_way_spectra(1000, n_points=128).images)


def _peer(draw):
    def redraw(position):
        draw(position)
        plt.show()

    return ipywidgets.interactive(redraw, position=ipywidgets.IntSlider(25, 0, 50))


def _plot_curve(spline):
    plt.plot(x[::200], y[::200], ".", grid, spline(grid))


def _fit_curve(interior):
    return make_lsq_spline(x, y, np.r_[[0] * 4, interior, [1] * 4], method="norm-eq")


def curve_peer():
    return _peer(lambda at: _plot_curve(_fit_curve(np.sort(np.r_[knots[1:], 0.4 + at / 250]))))


def scrub_peer():
    path = sw.reduce_knots(sw.fit(x, y, knots=knots))
    splines = [fit.spline.to_scipy() for fit in path]
    return _peer(lambda step: _plot_curve(splines[step]))


def splinet_peer():
    def draw(at):
        interior = np.sort(np.r_[np.linspace(0, 1, 197)[1:-1], 0.4 + at / 250])
        plt.plot(grid, sw.Splinet(interior, domain=(0, 1))(grid))

    return _peer(draw)


def surface_peer():
    def draw(at):
        interior, sites = np.linspace(0, 1, 7)[1:-1], np.linspace(0, 1, 48)
        spline = LSQBivariateSpline(u, v, z, interior + (at - 25) / 500, interior)
        axes = plt.figure().add_subplot(projection="3d")
        axes.plot_surface(*np.meshgrid(sites, sites, indexing="ij"), spline(sites, sites))

    return _peer(draw)
