"""The lower bound of halostep tsp, against published optima and linear programming."""

import csv

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow


def thin_cuts(flows):
    """The sets of cities, with city 0, that less than one unit of flow leaves."""
    capacities = np.rint(flows * 1e6).astype(np.int32)
    for sink in range(1, len(flows)):
        best = maximum_flow(csr_array(capacities), 0, sink)
        if best.flow_value < 1e6 - 100:
            spare = csr_array(capacities > best.flow.toarray())
            reached = breadth_first_order(spare, 0, return_predecessors=False)
            yield np.isin(np.arange(len(flows)), reached)


def subtour_relaxation(distances):
    """The linear programme whose value Held and Karp's bound approaches, by cutting planes."""
    count = len(distances)
    degrees = np.vstack([np.repeat(np.eye(count), count, axis=1), np.tile(np.eye(count), count)])
    limits = [(0, 0 if on_diagonal else 1) for on_diagonal in np.eye(count).ravel()]
    cuts = {}
    while True:
        rows = -np.array(list(cuts.values()), float).reshape(-1, count**2)
        best = linprog(distances.ravel(), rows, -np.ones(len(rows)), degrees, np.ones(2 * count),
                       limits)
        found = list(thin_cuts(best.x.reshape(count, count)))
        if not found:
            return best.fun
        cuts.update({side.tobytes(): np.outer(side, ~side).ravel() for side in found})


@pytest.mark.parametrize("kind", ["clusters", "one-way"])
def test_the_bound_reaches_the_value_of_the_linear_programme(on_cpu, kind):
    random = np.random.default_rng(7)
    points = random.random((24, 2))
    if kind == "clusters":
        points = random.random((4, 2))[np.arange(24) % 4] + points / 30
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    if kind == "one-way":
        distances *= 1 + random.random((24, 24)) / 2
    np.save("a.npy", distances)
    summary = on_cpu.solve("tsp", "a.npy", matrix=True)
    assert 0.999 < summary["lower_bound"] / subtour_relaxation(distances) < 1 + 1e-7
    assert summary["gap_bound"] == pytest.approx(summary["length"] / summary["lower_bound"] - 1)


def test_the_bound_is_a_little_below_each_published_optimum(on_cpu, public_data):
    with open(public_data / "tsplib" / "optima.csv", newline="") as file:
        optima = {row["name"]: int(row["optimum"]) for row in csv.DictReader(file)}
    assert optima
    for name, optimum in optima.items():
        (path,) = (public_data / "tsplib").glob(f"{name}.*tsp")
        bound = on_cpu.solve("tsp", path, iterations=0)["lower_bound"]
        assert 0.975 * optimum < bound <= optimum, name


def test_a_tour_that_meets_the_bound_is_called_the_shortest(on_cpu):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    np.save("a.npy", np.stack([np.cos(angles), np.sin(angles)], axis=1))
    done = on_cpu.run("tsp", "a.npy", search_time=100, ranks=2)
    assert "ended by the bound" in done.stdout
    assert f"bound   {120 * np.sin(np.pi / 60):.8g}; this route is proved to be" in done.stdout
