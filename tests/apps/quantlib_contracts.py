"""Contracts in QuantLib's terms, for the tests and the benchmarks. Times are whole days."""

import QuantLib as ql

TODAY = ql.Date(4, 1, 2027)
DAYS = ql.Actual365Fixed()
SIDES = {"put": ql.Option.Put, "call": ql.Option.Call}
ql.Settings.instance().evaluationDate = TODAY


def process(spot, volatility, rate, dividend=0):
    def flat(level):
        return ql.YieldTermStructureHandle(ql.FlatForward(TODAY, level, DAYS))

    surface = ql.BlackConstantVol(TODAY, ql.NullCalendar(), volatility, DAYS)
    quote = ql.QuoteHandle(ql.SimpleQuote(spot))
    return ql.BlackScholesMertonProcess(
        quote, flat(dividend), flat(rate), ql.BlackVolTermStructureHandle(surface)
    )


def american(payoff, strike, days):
    """The payoff and the exercise, which are the first arguments of an option."""
    return ql.PlainVanillaPayoff(SIDES[payoff], strike), ql.AmericanExercise(TODAY, TODAY + days)


def by_fixed_point(contract, scheme="highPrecisionScheme"):
    """An option whose engine solves the integral equation of the exercise boundary."""
    market = process(*(contract[name] for name in ("spot", "volatility", "rate", "dividend")))
    option = ql.VanillaOption(*american(contract["payoff"], contract["strike"], contract["days"]))
    option.setPricingEngine(ql.QdFpAmericanEngine(market, getattr(ql.QdFpAmericanEngine, scheme)()))
    return option


def with_cash_dividends(contract, dividends, size):
    """By finite differences with this many nodes and steps. `dividends` maps days to amounts."""
    market = process(*(contract[name] for name in ("spot", "volatility", "rate", "dividend")))
    terms = american(contract["payoff"], contract["strike"], contract["days"])
    dates = [TODAY + day for day in dividends]
    option = ql.DividendVanillaOption(*terms, dates, list(dividends.values()))
    option.setPricingEngine(ql.FdBlackScholesVanillaEngine(market, size, size))
    return option.NPV()


def random_contract(random):
    return dict(
        payoff=random.choice(["put", "call"]),
        spot=random.uniform(80, 120),
        strike=100,
        days=random.randint(30, 1100),
        volatility=random.uniform(0.1, 0.6),
        rate=random.uniform(0, 0.1),
        dividend=random.uniform(0, 0.06),
    )


def as_options(contract):
    """With halostep's names."""
    options = {name: value for name, value in contract.items() if name != "days"}
    return {**options, "maturity": contract["days"] / 365}
