#!/usr/bin/env python3
"""Measures what a call from Python costs beyond its solve.

Usage: tests/bench/python_calls.py [cpu|cuda]

The package must be on PYTHONPATH, and the program on the PATH. The figures for cuda need CuPy.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import halostep as hs


def timed(call, rounds):
    """The median time of a call, and of the solve within it, in ms, after one call to warm up."""
    call()
    calls, solves = [], []
    for _ in range(rounds):
        start = time.perf_counter()
        summary = call().summary
        calls.append(time.perf_counter() - start)
        solves.append(summary["seconds"])
    return 1e3 * statistics.median(calls), 1e3 * statistics.median(solves)


def dome(library, nodes):
    x = library.linspace(-1, 1, nodes)
    return 0.5 - x**2 - x[:, None] ** 2 - x[:, None, None] ** 2


def resident_kib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def on_cpu():
    obstacle = dome(np, 9)

    def call():
        return hs.obstacle(obstacle=obstacle, domain=(-1, 1))

    print("9^3 on the CPU: {:.3f} ms a call, of which {:.3f} ms solve".format(*timed(call, 1000)))
    words = ["halostep", "obstacle", "--grid=9", "--domain=-1,1", "--obstacle=0.5-r^2", "--quiet"]
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    print(f"  the same as a process: {1e3 * (time.perf_counter() - start):.0f} ms")
    before = resident_kib()
    for _ in range(10_000):
        call()
    print(f"  growth of resident memory over 10,000 calls: {resident_kib() - before} KiB")


def on_gpu():
    import cupy

    obstacle = dome(cupy, 513)
    for name, given, rounds in [("CuPy", obstacle, 9), ("NumPy", obstacle.get(), 3)]:
        call, solve = timed(lambda: hs.obstacle(obstacle=given, domain=(-1, 1)), rounds)
        print(f"513^3, {name}: {call:.1f} ms a call, {solve:.1f} ms solve, {call / solve:.2f}x")

    def call_afresh():
        hs.free_gpu_memory()
        return hs.obstacle(obstacle=obstacle, domain=(-1, 1))

    print("513^3, CuPy, afresh: {:.1f} ms a call, {:.1f} ms solve".format(*timed(call_afresh, 9)))

    small = dome(cupy, 9)
    timed(lambda: hs.obstacle(obstacle=small, domain=(-1, 1)), 100)
    before = resident_kib(), cupy.cuda.runtime.memGetInfo()[0]
    call, _ = timed(lambda: hs.obstacle(obstacle=small, domain=(-1, 1)), 2000)
    host, gpu = resident_kib() - before[0], (before[1] - cupy.cuda.runtime.memGetInfo()[0]) // 1024
    print(f"9^3, CuPy: {call:.2f} ms a call; growth over 2,000: {host} KiB, and {gpu} on the GPU")


if __name__ == "__main__":
    on_gpu() if sys.argv[1:] == ["cuda"] else on_cpu()
