"""Features that discriminate between the failure patterns of wafer maps.

Four groups are the published ones, after Wu, Jang and Chen (2015). Five are our own.
"""

from coursekit.wafer._classifier import make_classifier
from coursekit.wafer._experiment import Experiment, run_experiment
from coursekit.wafer._features import ALL_GROUPS, OWN_GROUPS, PUBLISHED_GROUPS, WaferFeatures
from coursekit.wafer._plots import (
    plot_confusion,
    plot_defects,
    plot_map,
    plot_maps,
    plot_radial_profile,
    plot_sinogram,
)

__all__ = [
    "ALL_GROUPS",
    "OWN_GROUPS",
    "PUBLISHED_GROUPS",
    "Experiment",
    "WaferFeatures",
    "make_classifier",
    "plot_confusion",
    "plot_defects",
    "plot_map",
    "plot_maps",
    "plot_radial_profile",
    "plot_sinogram",
    "run_experiment",
]
