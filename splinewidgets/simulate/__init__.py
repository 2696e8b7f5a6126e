"""Seeded simulators. Each returns the sample together with the truth behind it."""

from splinewidgets.simulate.bridge import BridgeSample, bridge_functionals
from splinewidgets.simulate.cohort import Cohort, dose_cohort
from splinewidgets.simulate.journeys import Journeys, drive, slepian
from splinewidgets.simulate.landscapes import TwoWaySample, two_way_spectra
from splinewidgets.simulate.peaks import PeakedSample, peaked_spectra
from splinewidgets.simulate.sparse import SparseSample, sparse_curves
from splinewidgets.simulate.vehicle import QuarterVehicle
from splinewidgets.simulate.visits import Study, repeated_visits

__all__ = [
    "BridgeSample",
    "Cohort",
    "Journeys",
    "PeakedSample",
    "QuarterVehicle",
    "SparseSample",
    "Study",
    "TwoWaySample",
    "bridge_functionals",
    "dose_cohort",
    "drive",
    "peaked_spectra",
    "repeated_visits",
    "slepian",
    "sparse_curves",
    "two_way_spectra",
]
