"""A distributed solve, in which no rank holds the whole grid:

    mpirun -n 4 --bind-to none python3 -m mpi4py distributed.py
"""

import numpy as np
from mpi4py import MPI

import halostep as hs

comm = MPI.COMM_WORLD
nodes = 65

# Each rank computes the obstacle on its own slab of planes.
planes, rows, columns = hs.own_block((nodes, nodes, nodes), comm)
axis = np.linspace(-1, 1, nodes)
z, y, x = np.meshgrid(axis[planes], axis[rows], axis[columns], indexing="ij", sparse=True)
dome = 0.5 - x**2 - y**2 - z**2

result = hs.obstacle(obstacle=hs.Block(dome), domain=(-1, 1), comm=comm)
result.save("distributed.h5")  # all ranks write their blocks
touching = comm.allreduce(np.count_nonzero(result["contact"]))

whole = result.gather()  # None on all ranks but the first
if whole is not None:
    print(f"{comm.size} ranks: {touching} nodes touch, and the top is at {whole['u'].max():g}")
    whole.plot("distributed.png")
