#!/usr/bin/env python3
"""American options beside QuantLib, on one core.

Usage: tests/bench/option_peers.py

1. A book of seeded random puts and calls, beside QuantLib's fastest engine. halostep's time is that
   of the whole process. The errors are relative to that engine at its highest precision.
2. Puts on the mean of two assets, beside QuantLib's finite differences. Each side takes the
   quickest of its settings at which the largest error is within 0.1%. The errors are relative
   to halostep at a refinement of 3, and the last line shows how near QuantLib comes to that.
"""

import csv
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import QuantLib as ql

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "apps"))
import quantlib_contracts as peer  # noqa: E402

ROUNDS = 5
CONTRACTS = 1000
# The spots, the volatilities, the correlation, the rate and the days to maturity.
BASKETS = [
    ((100, 100), (0.2, 0.2), 0.5, 0.03, 91),
    ((90, 115), (0.35, 0.2), -0.3, 0.06, 365),
    ((105, 100), (0.25, 0.4), 0.8, 0.05, 730),
]
TARGET = 1e-3


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def halostep(**options):
    words = [f"--{name}={value}" for name, value in options.items()]
    words = ["halostep", "option", "--json", "--device=cpu", *words]
    done = subprocess.run(words, capture_output=True, text=True, timeout=600)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def errors(prices, references):
    return [abs(price / reference - 1) for price, reference in zip(prices, references)]


def book():
    generator = random.Random(1)
    contracts = [peer.random_contract(generator) for _ in range(CONTRACTS)]
    references = [peer.by_fixed_point(each).NPV() for each in contracts]
    with open("book.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, list(peer.as_options(contracts[0])))
        writer.writeheader()
        writer.writerows(map(peer.as_options, contracts))

    def ours(refinement):
        _, seconds = timed(lambda: halostep(book="book.csv", output="a.csv", refinement=refinement))
        with open("a.csv", newline="") as file:
            return [float(row["price"]) for row in csv.DictReader(file)], seconds

    def theirs(scheme):
        options = [peer.by_fixed_point(each, scheme) for each in contracts]
        return timed(lambda: [option.NPV() for option in options])

    sides = {
        "halostep": lambda: ours(1),
        "halostep, refinement 0.5": lambda: ours(0.5),
        "QuantLib QdFp, fast": lambda: theirs("fastScheme"),
        "QuantLib QdFp, accurate": lambda: theirs("accurateScheme"),
    }
    rounds = [{name: side() for name, side in sides.items()} for _ in range(ROUNDS)]
    for name in sides:
        found = errors(rounds[0][name][0], references)
        each = statistics.median(one[name][1] for one in rounds) / CONTRACTS
        print(
            f"{name:26} {1e3 * each:.3f} ms each   median error {statistics.median(found):.1e}   "
            f"largest {max(found):.1e}   over 1e-4: {sum(error > 1e-4 for error in found)}"
        )


def our_basket(basket, refinement):
    spots, volatilities, correlation, rate, days = basket
    lists = {"spot": "{},{}".format(*spots), "volatility": "{},{}".format(*volatilities)}
    market = dict(correlation=correlation, rate=rate, maturity=days / 365, **lists)
    summary = halostep(payoff="basket-put", strike=100, refinement=refinement, **market)
    return summary["price"], summary["seconds"]


def their_basket(basket, setting):
    spots, volatilities, correlation, rate, days = basket
    nodes, steps = setting
    payoff, exercise = peer.american("put", 100, days)
    option = ql.BasketOption(ql.AverageBasketPayoff(payoff, 2), exercise)
    assets = [peer.process(*asset, rate) for asset in zip(spots, volatilities)]
    engine = ql.Fd2dBlackScholesVanillaEngine(*assets, correlation, nodes, nodes, steps)
    option.setPricingEngine(engine)
    return timed(option.NPV)


def baskets():
    references = [our_basket(basket, 3)[0] for basket in BASKETS]

    def ladder(price, settings):
        """The mean time, the largest error and the setting, from the quickest on."""
        runs = [(setting, [price(basket, setting) for basket in BASKETS]) for setting in settings]
        return sorted(
            (
                statistics.mean(seconds for _, seconds in found),
                max(errors([value for value, _ in found], references)),
                setting,
            )
            for setting, found in runs
        )

    ours = ladder(our_basket, [0.25, 0.35, 0.5, 1])
    nodes, steps = [35, 50, 70, 100, 140], [50, 100, 200, 400, 800]
    theirs = ladder(their_basket, itertools.product(nodes, steps))
    text = "{:.4f} s, error {:.1e} at {}"
    best = [next((run for run in side if run[1] <= TARGET), side[-1]) for side in (ours, theirs)]
    print(f"within {TARGET:.0e}: halostep {text.format(*best[0])}", end="; ")
    print(f"QuantLib {text.format(*best[1])}; ratio {best[1][0] / best[0][0]:.0f}")
    print(f"finest: halostep {text.format(*ours[-1])}; QuantLib {text.format(*theirs[-1])}")


def main():
    os.environ["OMP_NUM_THREADS"] = "1"
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        book()
        baskets()


if __name__ == "__main__":
    main()
