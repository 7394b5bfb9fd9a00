"""A parameter sweep: how much of a membrane rests on a dome, as its load grows."""

import numpy as np
from matplotlib.figure import Figure

import halostep as hs

x = np.linspace(-1, 1, 129)
dome = 0.5 - x**2 - x[:, None] ** 2  # of shape (ny, nx)

loads = np.linspace(0, 20, 41)
results = [hs.obstacle(obstacle=dome, domain=(-1, 1), source=-load) for load in loads]
areas = [result.summary["contact_volume"] for result in results]
for load, area in zip(loads[::10], areas[::10]):
    print(f"load {load:4.1f}: contact area {area:.4f}")

figure = Figure(figsize=(9, 3.6), layout="constrained")
curve, plane = figure.subplots(1, 2)
curve.plot(loads, areas)
curve.set(xlabel="load", ylabel="area of contact")
results[10].plot(ax=plane, title=f"load {loads[10]:g}")
figure.savefig("sweep.pdf")
