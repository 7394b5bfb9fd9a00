"""Options as a user prices them."""

import math
import random
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import launch

PUT = dict(spot=36, strike=40, rate=0.06, volatility=0.2, maturity=1)
THREE = "--payoff basket-put --spot 1,1,1"

MISTAKES = [
    ("--volatility 20", "for 20%, give 0.2"),
    ("--rate 6", "for 6%, give 0.06"),
    ("--maturity 365", "in years"),
    ("--volatility 0,2", "one for each --spot"),
    ("--spot 36,37", "a put or a call has one asset"),
    ("--exercise bermudan", "as in bermudan:4"),
    ("--exercise bermudan:0.5,0.25", "in order"),
    (f"{THREE} --correlation -0.6", "must be above -0.5"),
    (f"{THREE} --correlation 0.9,0.9,-0.9", "not positive definite"),
    (f"{THREE} --correlation 50", "50% is 0.5"),
    ("--payoff straddle", "or a formula in s1, s2, s3 and k"),
    ("--payoff s1-s4", '"s4" is not one of the known names'),
    ("--payoff s1-s2", "no spot for that asset"),
    ("--payoff k-s1*t", "only on the prices"),
    ("--payoff sqrt(s1-k)", "not a finite number at a price of"),
    ("--rate 0,06", "write decimals with a point"),
    ("--rate x", "a formula of the time t"),
    ("--volatility 0.2-t", "at t = 0.2"),
    ("--volatility 0*t", "it must be positive"),
    ("--rate 0.1*sin(1e9*t)", "changes too quickly"),
    ("--volatility 20%", "for 20%, give 0.2"),
    ("--cash-dividend 6/18/27=2", "looks like a date"),
    ("--cash-dividend 2", "TIME=AMOUNT"),
    ("--cash-dividend 0=2", "not after today"),
    ("--cash-dividend 0.5=-2", "cannot be negative"),
    ("--cash-dividend 0.5=20 --cash-dividend 0.7=20", "worth more than the spot"),
    (f"{THREE} --cash-dividend 0.5=0.1", "need a single asset"),
    (f"{THREE} --implied-from 2", "needs a single asset"),
    ("--implied-from 3.9", "no volatility gives the price 3.9"),
    ("--implied-from 41", "no volatility gives the price 41"),
]


def test_the_american_put_has_the_trees_price_and_exercise_region(halostep):
    summary = halostep.solve("option", ranks=3, output="put.h5", **PUT)
    assert summary["price"] == pytest.approx(4.48668, abs=summary["price_error_estimate"])
    assert summary["price_error_estimate"] < 2e-4
    with h5py.File("put.h5") as result:
        names = ["asset_1", "value", "payoff", "exercise"]
        price, value, payoff, exercise = (result[name][0, 0] for name in names)
        Path("again.ini").write_text(result.attrs["config"])
    assert np.interp(36, price, value) == pytest.approx(4.48668, abs=2e-4)
    assert np.gradient(value, price)[len(price) // 2] == pytest.approx(summary["delta"][0], 1e-4)
    np.testing.assert_allclose(payoff, np.maximum(40 - price, 0), atol=1e-12)
    np.testing.assert_array_equal(exercise, price <= price[exercise == 1].max())
    # The boundary lies between the strike and that of a put that never expires, at 30.
    assert 30 < price[exercise == 1].max() < 36
    assert halostep.solve("option", config="again.ini")["price"] == summary["price"]


def test_more_chances_to_exercise_are_worth_more(on_cpu):
    styles = ["european", "bermudan:1", "bermudan:0.5", "bermudan:2", "bermudan:12", "american"]
    prices = [on_cpu.solve("option", exercise=style, **PUT)["price"] for style in styles]
    assert prices[0] == prices[1] < prices[2] == prices[3] < prices[4] < prices[5]
    # The ends of the range are those of the Black-Scholes formula and of a binomial tree.
    assert prices[0] == pytest.approx(3.844308, abs=2e-5)
    assert prices[5] == pytest.approx(4.48668, abs=5e-5)


def test_a_formula_needs_a_strike_only_if_it_uses_one(halostep):
    market = dict(spot="22,20", volatility="0.2,0.25", dividend="0.06,0.04", correlation=-0.5)
    market.update(rate=0.1, maturity=0.5, exercise="european", refinement=0.5)
    summary = halostep.solve("option", payoff="s1 - s2", **market)
    d1 = (np.log(22 / 20) - 0.01) / np.sqrt(0.1525 / 2) + np.sqrt(0.1525 / 2) / 2
    chances = [(1 + math.erf(d / np.sqrt(2))) / 2 for d in (d1, d1 - np.sqrt(0.1525 / 2))]
    margrabe = 22 * np.exp(-0.03) * chances[0] - 20 * np.exp(-0.02) * chances[1]
    assert summary["price"] == pytest.approx(margrabe, abs=summary["price_error_estimate"])
    assert summary["payoff"] == "s1 - s2"
    assert "needs --strike" in halostep.refuse("option", payoff="s1 - s2 - k", **market)


def test_greeks_are_in_the_summary_and_the_result_and_the_config_repeats_them(halostep):
    contract = {**PUT, "spot": "36,38", "payoff": "k - min(s1, s2)", "volatility": "0.2 + t/9,0.3"}
    summary = halostep.solve("option", "--greeks", output="a.h5", refinement=0.3, **contract)
    shapes = {"delta": (2,), "gamma": (2, 2), "vega": (2,), "theta": (), "rho": ()}
    with h5py.File("a.h5") as result:
        Path("again.ini").write_text(result.attrs["config"])
        for name in [*shapes, *(f"{greek}_error_estimate" for greek in shapes)]:
            assert np.shape(summary[name]) == shapes[name.partition("_")[0]]
            np.testing.assert_array_equal(np.ravel(result.attrs[name]), np.ravel(summary[name]))
    again = halostep.solve("option", config="again.ini", ranks=3)
    assert (again["gamma"], again["vega"]) == (summary["gamma"], summary["vega"])


def test_cash_dividends_give_quantlibs_prices(on_cpu):
    peer = pytest.importorskip("quantlib_contracts", reason="this needs QuantLib")
    generator = random.Random(5)
    for _ in range(6):
        contract = peer.random_contract(generator)
        days = sorted(generator.sample(range(1, contract["days"]), 3))
        dividends = {day: generator.uniform(0.5, 3) for day in days}
        words = [f"--cash-dividend={day}/365={amount}" for day, amount in dividends.items()]
        summary = on_cpu.solve("option", *words, **peer.as_options(contract))
        coarse, fine = (peer.with_cash_dividends(contract, dividends, n) for n in (500, 2000))
        allowed = summary["price_error_estimate"] + abs(fine - coarse)
        assert summary["price"] == pytest.approx(fine, abs=allowed)
        assert allowed < 0.02


def test_the_implied_volatility_of_a_price_gives_that_price_back(on_cpu):
    contract = {name: value for name, value in PUT.items() if name != "volatility"}
    summary = on_cpu.solve("option", implied_from=4.486674, ranks=2, **contract)
    estimate = summary["implied_volatility_error_estimate"]
    assert summary["implied_volatility"] == pytest.approx(0.2, abs=estimate) and estimate < 1e-4
    assert summary["price"] == pytest.approx(4.486674, abs=1e-6)


def test_only_an_option_that_is_worth_something_is_called_rough(on_cpu):
    rough = dict(payoff="s1 > k && s2 > k", spot="34,34", refinement=0.25)
    assert "over 1% of the price" in on_cpu.run("option", **{**PUT, **rough}).stderr
    for far in (dict(strike=12), dict(strike=1), dict(payoff="basket-put", spot="90,90,90")):
        done = on_cpu.run("option", "--quiet", refinement=0.5, **{**PUT, **far})
        assert (done.returncode, done.stderr) == (0, "")


def test_the_exercise_boundary_is_written_and_drawn(on_cpu):
    on_cpu.solve("option", output="a.h5", ranks=2, **PUT)
    with h5py.File("a.h5") as result:
        time, below, above = (result["exercise_boundary"][n][:] for n in ("time", "below", "above"))
        prices, exercise = result["asset_1"][0, 0], result["exercise"][0, 0]
    assert (time[0], time[-1], below[-1]) == (0, 1, pytest.approx(40, abs=1e-3))
    assert prices[exercise == 1].max() <= below[0] <= prices[exercise == 0].min()
    assert (np.diff(below) > 0).all() and np.isnan(above).all()
    drawn = launch("halostep-plot", "a.h5", "-o", "a.png", "--panel", "boundary")
    assert (drawn.returncode, drawn.stderr) == (0, "")


@pytest.mark.parametrize("spots", ["36", "36,40,44"])
def test_a_result_is_drawn(on_cpu, spots):
    contract = {**PUT, "spot": spots, "payoff": "basket-put", "refinement": 0.25}
    on_cpu.solve("option", output="a.h5", **contract)
    drawn = launch("halostep-plot", "a.h5", "-o", "a.png")
    assert (drawn.returncode, drawn.stderr) == (0, "")
    assert Path("a.png").stat().st_size > 10_000


@pytest.mark.parametrize("options, advice", MISTAKES)
def test_a_mistake_is_told_what_to_give(on_cpu, options, advice):
    words = shlex.split(options)
    rest = {name: value for name, value in PUT.items() if f"--{name}" not in words}
    assert advice in on_cpu.refuse("option", *words, **rest)
