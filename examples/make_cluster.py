#!/usr/bin/env python3
"""Write cluster.csv, a Plummer sphere of suns in equilibrium: make_cluster.py [STARS]"""

import sys

import numpy as np
from numpy.typing import NDArray

G, SUN, PARSEC = 6.6743e-11, 1.988e30, 3.0857e16
stars = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
random = np.random.default_rng(1)


def in_any_direction(lengths: NDArray[np.float64]) -> NDArray[np.float64]:
    vectors = random.normal(size=(stars, 3))
    scaled: NDArray[np.float64] = vectors * (lengths / np.linalg.norm(vectors, axis=1))[:, None]
    return scaled


# The radius that holds a random share of the mass, short of the sparsest percent.
radius = PARSEC / np.sqrt(random.uniform(0, 0.99, stars) ** (-2 / 3) - 1)
escape_speed = np.sqrt(2 * G * SUN * stars / np.hypot(radius, PARSEC))
# The squared share of the escape speed follows a beta distribution.
speed = escape_speed * np.sqrt(random.beta(1.5, 4.5, stars))

rows = np.column_stack([in_any_direction(radius), in_any_direction(speed), np.full(stars, SUN)])
np.savetxt("cluster.csv", rows, delimiter=",", header="x,y,z,vx,vy,vz,mass", comments="")
