"""halostep tsp on real roads: missing ones, the names of stops, and maps."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from conftest import launch

RING = ",a,b,c,d\na,0,1,{0},4\nb,1,0,2,{0}\nc,{0},2,0,3\nd,4,{0},3,0\n"
DEAD_END = ",a,b,c,d\na,0,1,{0},{0}\nb,1,0,2,{0}\nc,{0},2,0,3\nd,{0},{0},3,0\n"
PORTS = 'code,Port (UN),lat,lon\n7,"A & <B> ""é""",-17,179\n3,=Suva,-18,178\n5,Apia,-14,188\n'


@pytest.mark.parametrize("mark", ["", "NA", "1.7976931348623157e308"])
def test_a_tour_keeps_to_the_roads(on_cpu, mark):
    Path("a.csv").write_text(RING.format(mark))
    done = on_cpu.run("tsp", "a.csv", matrix=True, json=True, tour="b.csv")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["length"], summary["lower_bound"]) == (0, 10, 10)
    assert "road" not in done.stderr


def test_an_array_marks_missing_roads_with_nan_or_infinity(on_cpu):
    np.save("a.npy", [[0, 1, np.nan], [np.inf, 0, 2], [3, np.nan, 0]])
    assert on_cpu.solve("tsp", "a.npy", matrix=True)["length"] == 6


def test_a_tour_that_needs_a_missing_road_fails_and_names_the_leg(on_cpu):
    Path("a.csv").write_text(DEAD_END.format("inf"))
    done = on_cpu.run("tsp", "a.csv", matrix=True, json=True, tour="b.csv", output="a.h5", ranks=2)
    assert (done.returncode, json.loads(done.stdout)["length"]) == (3, None)
    assert 'no road for the leg from "d" to "a"; every route takes a missing road' in done.stderr
    drawn = launch("halostep-plot", "a.h5")
    assert (drawn.returncode, drawn.stderr) == (0, "")
    path = on_cpu.solve("tsp", "a.csv", matrix=True, open=True, initial_tour="b.csv", iterations=0)
    assert path["length"] == 6


@pytest.mark.parametrize("text, length, warning", [
    (DEAD_END.format(9999), 10005, 'from "d" to "a" with a very large distance of 9999'),
    (DEAD_END.format(0), 2, "many distances are 0, which counts as a free road")])
def test_a_number_that_seems_to_mean_no_road_gets_a_warning(on_cpu, text, length, warning):
    Path("a.csv").write_text(text)
    done = on_cpu.run("tsp", "a.csv", matrix=True, json=True)
    assert (done.returncode, json.loads(done.stdout)["length"]) == (0, length)
    assert warning in done.stderr


def test_a_stop_without_a_road_in_or_out_is_refused_unless_a_path_can_end_there(on_cpu):
    Path("a.csv").write_text(",a,b,c\na,0,1,NA\nb,,0,3\nc,,4,0\n")
    assert '"a" cannot be reached' in on_cpu.refuse("tsp", "a.csv", matrix=True, ranks=2)
    assert 'must start at "b"' in on_cpu.refuse("tsp", "a.csv", matrix=True, open=True, start="b")
    summary = on_cpu.solve("tsp", "a.csv", matrix=True, open=True)
    assert (summary["length"], summary["start"]) == (4, "a")
    Path("a.csv").write_text("0,1,2\ninf,0,inf\n3,4,0\n")
    assert "row 2 cannot be left" in on_cpu.refuse("tsp", "a.csv", matrix=True)


def test_the_names_come_from_the_chosen_column_and_the_summary_names_the_start(on_cpu):
    Path("a.csv").write_text(PORTS, encoding="utf-8")
    assert "start   row 3: 5,Apia,-14,188" in on_cpu.run("tsp", "a.csv", start=3).stdout
    summary = on_cpu.solve("tsp", "a.csv", start=3, name_column="CODE", tour="b.csv", ranks=2)
    assert (summary["start"], summary["start_row"]) == ("3", 2)
    on_cpu.solve("tsp", "a.csv", name_column="code", initial_tour="b.csv")
    assert "a.csv:1: there is no column" in on_cpu.refuse("tsp", "a.csv", name_column="town")
    with h5py.File("a.h5", "w") as file:
        file.update(x=[0.0, 1, 1], y=[0.0, 0, 1], Town=["p", "q", "r"])
    assert on_cpu.solve("tsp", "a.h5", name_column="town", start="r")["start_row"] == 3


def test_map_files_hold_the_route_with_its_names_as_text(on_cpu):
    Path("a.csv").write_text(PORTS, encoding="utf-8")
    options = dict(name_column="port", start="=Suva")
    on_cpu.solve("tsp", "a.csv", end="Apia", tour="a.gpx", output="a.geojson", **options)
    with open("a.csv", newline="", encoding="utf-8") as file:
        names = [row["Port (UN)"] for row in csv.DictReader(file)]
    route = [(names[1], -18, 178), (names[0], -17, 179), (names[2], -14, -172)]
    points = ElementTree.parse("a.gpx").findall("{*}rte/{http://www.topografix.com/GPX/1/1}rtept")
    assert [(p[0].text, float(p.get("lat")), float(p.get("lon"))) for p in points] == route
    line, *stops = json.loads(Path("a.geojson").read_bytes())["features"]
    assert [(s["properties"]["name"], *s["geometry"]["coordinates"][::-1]) for s in stops] == route
    west, east = line["geometry"]["coordinates"]
    crossing = pytest.approx(-17 + 3 / 9)
    assert (west[-1], east) == ([180, crossing], [[-180, crossing], [-172, -14]])

    on_cpu.solve("tsp", "a.csv", tour="a.gpx", **options)
    closed = [name.text for name in ElementTree.parse("a.gpx").findall(".//{*}name")]
    assert (len(closed), closed[0], closed[-1]) == (4, "=Suva", "=Suva")
    Path("plane.csv").write_text("x,y\n0,0\n1,1\n")
    assert "latitudes and longitudes" in on_cpu.refuse("tsp", "plane.csv", tour="b.gpx", ranks=2)
