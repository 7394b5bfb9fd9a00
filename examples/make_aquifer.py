#!/usr/bin/env python3
"""Write aquifer.h5 beside this script. It holds the log-normal conductivity of aquifer.ini."""

from pathlib import Path

import h5py
import numpy as np

MEDIAN = 0.1  # of the conductivity, in m/day
SIGMA = 2  # the standard deviation of its logarithm
SPACING = 10  # in m
AXES = {"z": (-200, 0, 10), "y": (0, 600, 25), "x": (0, 800, 25)}  # ends and smoothing length, in m

# Smooth white noise with a Gaussian along each axis. Grid data has the shape (nz, ny, nx).
nodes = {name: np.arange(first, last + 1.0, SPACING) for name, (first, last, _) in AXES.items()}
field = np.random.default_rng(1).standard_normal([len(axis) for axis in nodes.values()])
for name, axis in nodes.items():
    weights = np.exp(-(((axis[:, None] - axis) / AXES[name][2]) ** 2))
    field = np.tensordot(field, weights / np.linalg.norm(weights, axis=0), (0, 0))

with h5py.File(Path(__file__).with_name("aquifer.h5"), "w") as file:
    file["conductivity"] = MEDIAN * np.exp(SIGMA * field)
    for name, axis in nodes.items():
        file[name] = axis
