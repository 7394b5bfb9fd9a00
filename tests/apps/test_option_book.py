"""Books of options, as desks save them."""

import csv
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import launch

CLEAN = """id,payoff,exercise,spot,strike,maturity,volatility,rate,cash-dividend,correlation
a,put,american,36.5,40,1,0.2,0.06,,
b,call,bermudan:0.25;0.5,5400.25,5500,0.75,0.35,0.04,0.3=21.5;0.6=20,
c,"max(s1-s2,0)",european,"100.5,99",,2,"0.2,0.3",0.03,,0.4
"""
SAVED = {
    "semicolons and decimal commas": """Book of 4.1.2027;;;

ID;Payoff;Exercise;Spot;Strike;Maturity (years);Volatility;Rate;Cash dividend;Correlation
a;put;american;36,5;40;1;0,2;0,06;;
;;;;;;;;;
b;Call;"bermudan:0,25;0,5";5.400,25;5500;0,75;0,35;0,04;"0,3=21,5;0,6=20";
c;max(s1-s2,0);European;"100,5;99";;2;"0,2;0,3";0,03;;0,4
""",
    "percentages and grouped thousands": """\ufeffid,payoff,exercise,spot,strike,maturity,\
volatility,rate (%),cash_dividend,correlation\r
a,put,american,36.5,40,1,20%,6,,\r
b,call,bermudan:0.25 0.5,"5,400.25","5,500",0.75,35.0 %,4,0.3=21.5 0.6=20,\r
c,"max(s1-s2,0)",european,100.5 99,,2,20%;30%,3,,40%\r
""",
    "tabs": CLEAN.replace(",", "\t").replace("s2\t0", "s2,0").replace('5\t99"', '5,99"')
    .replace('2\t0.3"', '2,0.3"'),
}  # fmt: skip
HEADER = "spot,strike,maturity,volatility\n"


def priced(program, text, *words, code=0, ranks=1):
    Path("book.csv").write_text(text, newline="")
    done = program.run("option", *words, book="book.csv", output="out.csv", ranks=ranks)
    assert done.returncode == code, done.stderr
    with open("out.csv", newline="") as file:
        return list(csv.DictReader(file)), done


def test_each_row_has_the_results_of_its_own_run_on_any_number_of_ranks(halostep):
    rows, _ = priced(halostep, CLEAN, "--greeks", "--refinement=0.5")
    for ranks in (2, 4):
        assert priced(halostep, CLEAN, "--greeks", "--refinement=0.5", ranks=ranks)[0] == rows
    for row, given in zip(rows, csv.DictReader(CLEAN.splitlines()), strict=True):
        assert {name: row[name] for name in given} == given
        words = [f"--{name}={cell}" for name, cell in given.items() if cell and name != "id"]
        alone = halostep.solve("option", "--greeks", "--refinement=0.5", *words)
        for name in ("price", "price_error_estimate", "theta", "rho_error_estimate"):
            assert float(row[name]) == alone[name]
        assert [float(row[name]) for name in ("vega", "vega_2") if row[name]] == alone["vega"]
    assert float(rows[2]["gamma_12"]) == alone["gamma"][0][1]


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_book_as_a_spreadsheet_saves_it_has_the_clean_ones_prices(on_cpu, text):
    def prices(book):
        return [row["price"] for row in priced(on_cpu, book, "--refinement=0.25")[0]]

    expected = prices(CLEAN)
    assert prices(text) == expected
    assert prices(Path("out.csv").read_text()) == expected  # a result is a book again
    assert "input_price" in Path("out.csv").read_text()


def test_bad_rows_are_named_and_marked_and_the_others_are_priced(on_cpu):
    bad = {
        "36,40,1,20": "for 20%, give 0.2",
        "36,,1,0.2": "needs --strike",
        "n/a,40,1,0.2": 'column "spot": "n/a"',
        '"36,37",40,1,0.2': "the payoff has one asset",
        "36,40,18/06/2027,0.2": "looks like a date",
        "36,90%,1,0.2": "is a percentage",
        "36,40,1,0,2": "this row has 5 values",
        '36,40,"0,5",0.2': "write decimals with a point",
    }
    text = HEADER + "".join(f"36,40,1,0.2\n{row}\n" for row in bad)
    rows, done = priced(on_cpu, text, "--rate=0.06", "--json", code=2, ranks=3)
    assert [float(row["price"]) for row in rows[::2]] == pytest.approx([4.48667] * 8, abs=2e-5)
    assert not any(row["error"] for row in rows[::2])
    for index, (row, cause) in enumerate(zip(rows[1::2], bad.values(), strict=True)):
        assert row["price"] == "" and cause in row["error"]
        assert f"book.csv:{2 * index + 3}: {row['error']}" in done.stderr
    summary = json.loads(done.stdout)
    assert (summary["contracts"], summary["failed"]) == (16, 8)


def test_a_row_may_ask_for_its_implied_volatility_or_its_greeks(on_cpu):
    text = "volatility,implied-from,greeks\n0.2,,yes\n,4.486674,\n,3,\n"
    contract = ["--spot=36", "--strike=40", "--maturity=1", "--rate=0.06"]
    rows, _ = priced(on_cpu, text, *contract, code=2)
    assert [bool(row["gamma"]) for row in rows] == [True, False, False]
    assert float(rows[1]["implied_volatility"]) == pytest.approx(0.2, abs=1e-5)
    assert "no volatility gives" in rows[2]["error"]


def test_users_text_stays_text_and_a_misspelt_column_is_pointed_out(on_cpu):
    text = "note,payoff,dividends," + HEADER + "=1+1,-s1+k,0.01,36,40,1,0.2\n"
    (row,), done = priced(on_cpu, text)
    assert (row["note"], row["payoff"]) == ("'=1+1", "'-s1+k")
    assert "did you mean dividend?" in done.stderr
    assert priced(on_cpu, Path("out.csv").read_text())[0][0]["price"] == row["price"]


def test_what_may_not_be_meant_is_priced_with_a_warning(on_cpu):
    text = "name,Type,Interest Rate,cash-dividend,spot,strike,maturity,volatility\n"
    text += "a,Call,0.05,0,36,40,1,0.2\nb,Put,0.05,30=1.5;,36,40,1,0.2\nTotal,,,,72,80,2,0.4\n"
    rows, done = priced(on_cpu, text, "--correlation=0.5")
    assert "did you mean payoff?" in done.stderr and "did you mean rate?" in done.stderr
    assert "name, Type, Interest Rate" in done.stdout
    assert rows[0]["price"] == rows[1]["price"] and rows[0]["warning"] == ""
    assert "after maturity" in rows[1]["warning"] and "row of totals" in rows[2]["warning"]


def test_a_book_is_also_written_as_hdf5_and_drawn(on_cpu):
    Path("book.csv").write_text(HEADER + "36,40,1,0.2\n\n-1,40,1,0.2\n")
    on_cpu.solve("option", book="book.csv", output="a.h5", rate=0.06, code=2, ranks=2)
    with h5py.File("a.h5") as result:
        np.testing.assert_allclose(result["price"], [4.48667, np.nan], atol=2e-5)
        assert list(result["line"]) == [2, 4] and b"the spot is -1" in result["error"][1]
    drawn = launch("halostep-plot", "a.h5", "-o", "a.png")
    assert (drawn.returncode, drawn.stderr) == (0, "")


@pytest.mark.parametrize("text, cause", [
    ("", "book.csv is empty"),
    (HEADER, "book.csv:1: there are no contracts"),
    ("36,40,1,0.2\n", "add the header"),
    ("spot,strike,maturity\n36,40,1\n", 'book.csv:1: there is no column "volatility"'),
    ("Spot," + HEADER + "1,36,40,1,0.2\n", '2 columns called "spot"'),
    ("spot,maturity (days),volatility\n36,30,0.2\n", 'column "maturity"'),
    ("rate (bp)," + HEADER + "50,36,40,1,0.2\n", 'column "rate"'),
    (HEADER + '"36,40,1,0.2\n', "book.csv:2: a quote is opened"),
])  # fmt: skip
def test_a_file_that_is_no_book_is_refused_and_nothing_is_written(on_cpu, text, cause):
    Path("book.csv").write_text(text)
    assert cause in on_cpu.refuse("option", book="book.csv", output="out.csv")
    assert not Path("out.csv").exists()


def test_the_book_is_never_overwritten(on_cpu):
    Path("book.csv").write_text(CLEAN)
    assert "book.csv" in on_cpu.refuse("option", book="book.csv", output="book.csv")
    assert Path("book.csv").read_text() == CLEAN
