"""A convergence study: the error against a manufactured solution falls at second order."""

import numpy as np

import halostep as hs

print("nodes  largest error  order")
last_error = None
for nodes in (9, 17, 33, 65):
    x = np.linspace(0, 1, nodes)
    z, y, x = np.meshgrid(x, x, x, indexing="ij", sparse=True)
    exact = np.sin(np.pi * x) * np.sin(np.pi * y) * np.sin(np.pi * z)

    result = hs.obstacle(source=3 * np.pi**2 * exact, obstacle=-np.inf, tolerance=1e-10)
    error = np.abs(result["u"] - exact).max()
    order = f"{np.log2(last_error / error):.2f}" if last_error else ""
    print(f"{nodes:5}  {error:13.3e}  {order}")
    last_error = error
