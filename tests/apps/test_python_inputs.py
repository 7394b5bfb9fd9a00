"""Arrays, tables, matrices and meshes in memory give what their files give."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xarray as xr
from conftest import EXAMPLES
from python_support import assert_same_datasets

import halostep as hs

G = 6.6743e-11
TYPES = ["?", "i1", "u1", "i2", ">u2", "i4", "u4", "i8", "u8", "f2", "f4", ">f8", "f8", "g", "O"]


def scrambled(array, random):
    """The same values, with the axes permuted, reversed and spaced out in memory."""
    order = random.permutation(array.ndim)
    steps = tuple(slice(None, None, int(random.choice([-2, -1, 1, 3]))) for _ in order)
    shape = [array.shape[axis] * abs(step.step) for axis, step in zip(order, steps)]
    view = np.zeros(shape, array.dtype)[steps].transpose(np.argsort(order))
    view[...] = array
    view.flags.writeable = False
    return view


@pytest.mark.parametrize("dtype", TYPES)
def test_any_layout_and_real_type_gives_the_same_bits(dtype):
    random = np.random.default_rng(TYPES.index(dtype))
    for axes in (1, 2, 3):
        values = random.integers(0, 100, random.integers(3, 9, axes)).astype(dtype)
        result = hs.obstacle(obstacle=scrambled(values, random), boundary=100)
        assert np.array_equal(result["obstacle"].reshape(values.shape), values.astype(float))


def test_lists_broadcast_views_and_masks_are_arrays_too():
    expected = hs.obstacle(grid=(5, 4), source=2)["u"]
    frame = np.pad(np.zeros((2, 3), bool), 1, constant_values=True)
    for source in (
        [[2] * 5] * 4,
        np.broadcast_to(2.0, (4, 5)),
        np.ma.array(np.full((4, 5), 2), mask=frame),
        pd.DataFrame(np.full((4, 5), 2)),
        scipy.sparse.csr_matrix(np.full((4, 5), 2)),
    ):
        np.testing.assert_allclose(hs.obstacle(source=source)["u"], expected, atol=1e-9)
    with pytest.raises(ValueError, match="NaN"):
        hs.obstacle(source=np.ma.array(np.full((4, 5), 2), mask=~frame))


def test_a_labelled_array_is_placed_by_its_coordinates():
    lon, lat = np.linspace(10, 14, 9), np.linspace(3, 0, 7)
    source = xr.DataArray(lon[:, None] * lat, {"lon": lon, "lat": lat}, ("lon", "lat"))
    result = hs.obstacle(source=source.expand_dims(time=[np.datetime64("2020-01-01", "ns")]))
    expected = hs.obstacle(source="x*y", grid=(9, 7), domain=((10, 14), (0, 3)))
    assert_same_datasets(result, expected)
    assert hs.obstacle(source=source, domain=(0, 1))["x"][-1] == 1
    again = hs.obstacle(source="x*y", initial=result.to_xarray()["u"], grid=(17, 13))
    assert (again["x"][0], again["y"][-1]) == (10, 3)
    with pytest.warns(hs.SolverWarning, match="x is not evenly spaced"):
        hs.obstacle(source=source.assign_coords(lon=lon**2))


def test_a_face_takes_an_array():
    y = np.broadcast_to(np.arange(5.0)[:, None], (5, 9))
    job = dict(domain=(0, 8, 0, 4), transfer={"x1": 3})
    expected = hs.obstacle(grid=(9, 5), flux="x1=y", **job)
    np.testing.assert_allclose(hs.obstacle(flux={"x1": y}, **job)["u"], expected["u"], atol=1e-12)
    with pytest.raises(ValueError, match="x1 is given both"):
        hs.obstacle(flux={"x1": y, "x0,x1": 2 * y}, **job)


def test_every_form_of_a_table_gives_newtons_potential():
    columns = {"x": np.array([0, 4]), "y": np.zeros(2, "f4"), "z": [0, 0], "mass": [6.0, 10]}
    frame = pd.DataFrame(columns)
    position = frame[["x", "y", "z"]].to_numpy()
    for table in (
        columns,
        frame.assign(seen=pd.to_datetime(["2020-01-01", None])).convert_dtypes(),
        frame.rename(columns={"x": "X (m)", "mass": "Mass [kg]"}).set_axis(["a", "b"]),
        frame.to_records(index=False),
        frame.to_xarray(),
        {"position": position, "mass": frame["mass"]},
        {"position (m)": position, "mass": [[6], [10]], "spectrum": np.ones((2, 5))},
        frame.assign(spectrum=[np.ones(5), np.ones(2)]),
        {"x": [0, 4], "y": 0, "z": 0.0, "mass": (6, 10)},
    ):
        result = hs.field(table, at=[[0, 3, 0], [2, 0, 0]])
        assert result["potential"] / -G == pytest.approx([6 / 3 + 10 / 5, 6 / 2 + 10 / 2])


@pytest.mark.parametrize(
    "table, message",
    [
        (dict(x=[0], y=[0], mass=[1]), 'no column "z"; it has: x, y, mass'),
        (dict(x=[0, 1], y=[0], z=0, mass=1), 'column "y" has 1 rows'),
        (dict(x=[0, None], y=0, z=0, mass=1), 'column "x", row 1'),
        (dict(x=["a", "b"], y=0, z=0, mass=1), "does not hold numbers"),
        (xr.Dataset({"x": ("n", [0], {"units": "km"}), "y": 0, "z": 0, "mass": 1}), "km"),
        (dict(x=[0, 1], y=0, z=0, mass=np.ones((2, 2))), 'column "mass" does not hold numbers'),
        ({"position [km]": np.ones((2, 3)), "mass": 1}, "km"),
        ([1, 2, 3], "give one point as"),
        ([dict(x=0, y=0, z=0, mass=1)], "a table is a file, a mapping of columns"),
        (np.zeros((2, 4)), "name the columns"),
        (np.zeros((2, 2, 2)), "cannot have the shape"),
        (pd.DataFrame(columns=["x", "y", "z", "mass"]), "no rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, message):
    with pytest.raises(ValueError, match=message):
        hs.field(table)


def test_one_result_starts_the_next_run():
    job = dict(dt=0.01, gravitational_constant=1)
    binary = dict(position=[[-1, 0, 0], [1, 0, 0]], velocity=[[0, -0.5, 0], [0, 0.5, 0]], mass=1)
    half = hs.particles(binary, steps=50, **job)
    whole = hs.particles(half, steps=50, start_time=0.5, **job)
    assert whole["position"][1] == pytest.approx([np.cos(0.5), np.sin(0.5), 0], abs=1e-5)
    assert np.array_equal(whole["position"], hs.particles(binary, steps=100, **job)["position"])
    assert "t = 1\n" in repr(whole)  # and not 1 s
    with pytest.warns(hs.SolverWarning) as caught:
        hs.particles(half, steps=1, dt=1)
    assert "gravitational_constant=1" in str(caught[0].message)
    assert "give start_time=0.5" in str(caught[1].message)
    with pytest.warns(hs.SolverWarning, match='"velocities" is ignored'):
        hs.particles(dict(position=np.eye(3), velocities=np.eye(3), mass=1), steps=1, dt=1)


def test_cities_come_as_a_frame_as_points_or_as_distances():
    capitals = pd.read_csv(EXAMPLES / "capitals.csv", comment="#")
    job = dict(start="Paris", iterations=3)
    expected = hs.tsp(EXAMPLES / "capitals.csv", **job)
    assert_same_datasets(hs.tsp(capitals, **job), expected)
    assert_same_datasets(hs.tsp(capitals.set_index(capitals.columns[0]), **job), expected)
    for tour in (expected, expected["tour"]):
        measured = hs.tsp(capitals, initial_tour=tour, iterations=0)
        assert measured.summary["length"] == pytest.approx(expected.summary["length"])
    assert hs.tsp([[0, 0], [3, 4], [3, 0], [0, 4]]).summary["length"] == 14

    one_way = np.array([[0, 9, 1, 9], [1, 0, 9, 9], [9, 9, 0, 1], [9, 1, 9, 0]])
    assert list(hs.tsp(one_way, matrix=True)["tour"]) == [0, 2, 3, 1]
    named = pd.DataFrame(one_way, list("abcd"), list("abcd"))
    result = hs.tsp(named, matrix=True, start="c")
    assert "".join(result["cities/name"][result["tour"]]) == "cdba"
    for table in (named.iloc[::-1], pd.DataFrame(one_way)[::-1], xr.DataArray(named)[::-1]):
        with pytest.raises(ValueError, match="same cities in the same order"):
            hs.tsp(table, matrix=True)
    places = xr.DataArray(capitals[["lat", "lon"]])
    assert hs.tsp(places, iterations=3).summary["length_unit"] == "km"
    with pytest.raises(ValueError, match="initial_tour: -1 is not the row"):
        hs.tsp(named, matrix=True, initial_tour=[-1, 0, 1, 2])


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "lil", "dia"])
def test_sparse_matrices_of_any_format_multiply_as_in_scipy(form):
    a, b = (scipy.sparse.random(*shape, 0.2, random_state=1) for shape in [(14, 20), (20, 9)])
    b = (10 * b).astype(np.int16)
    product = hs.spgemm(a.asformat(form), b.asformat(form))
    np.testing.assert_allclose(product.to_scipy().toarray(), (a @ b).toarray(), rtol=1e-14)
    square = hs.spgemm(input=[product, product.to_scipy().toarray()], transpose_b=True).to_scipy()
    np.testing.assert_allclose(square.toarray(), (a @ b @ (a @ b).T).toarray(), rtol=1e-13)


def test_images_are_read_as_their_files_are():
    square = np.pad(np.ones((16, 20)), 8)
    expected = hs.corners(square)
    assert sorted(map(tuple, expected["corners"])) == [(8, 8), (8, 23), (27, 8), (27, 23)]
    grey = (255 * square).astype(np.uint8)
    for image in (square > 0, grey, np.asfortranarray(grey), np.dstack([grey] * 3)):
        np.testing.assert_allclose(hs.corners(image)["image"], square, atol=1e-6)
    assert list(hs.corners(np.stack([grey, 0 * grey]), grey.T)["images/count"]) == [4, 0, 4]


def test_a_mesh_and_its_series_of_values_come_as_arrays():
    points, triangles = np.array([[0, 0], [2, 0], [0, 1], [2, 1]]), [[0, 1, 2], [1, 3, 2]]
    plane = points @ [3, -4]
    assert hs.gradient((points, triangles), values=plane)["gradient"].tolist() == [[3, -4]] * 2
    series = xr.DataArray(np.outer(plane, [1, 2, 3]), {"time": [0.5, 1, 4]}, ("node", "time"))
    result = hs.gradient({"points": points, "triangles": triangles}, values=series, output="a.h5")
    assert result["gradient"][:, 1].tolist() == [[3, -4], [6, -8], [9, -12]]
    assert list(result["time"]) == [0.5, 1, 4]
    result.save("b.h5")
    for name in ("a.h5", "b.h5"):
        assert_same_datasets(result, hs.load(name))
    faults = [([[0, 1, 4]], "4"), ([[0, 1, 2**32 + 2]], "triangle 0"), ([0, 1], "shapes")]
    for wrong, message in faults:
        with pytest.raises(ValueError, match=message):
            hs.gradient((points, wrong), values="x")


def test_a_model_can_be_a_text_and_an_automaton_can_start_from_an_array():
    assert hs.tissue(config="[type cell]\nstart = r < 1.1", grid=7, steps=1).summary["cells"] == 7
    glider = hs.automaton(EXAMPLES / "glider.rle3", steps=4)
    again = hs.automaton(initial=glider["state"] > 0, rule=glider.attrs["rule"], steps=4)
    assert np.array_equal(again["state"], hs.automaton(EXAMPLES / "glider.rle3", steps=8)["state"])


def test_an_external_field_is_placed_by_its_named_coordinates():
    charge = dict(x=[0], y=[5], z=[1], mass=[1], charge=[1])
    x, z = np.linspace(-1, 1, 3), np.linspace(-2, 2, 4)
    section = xr.DataArray(np.outer(np.ones(3), -z), {"x": x, "z": z})
    result = hs.particles(charge, steps=20, dt=0.1, order=6, electric_field_z=section)
    assert result["position"][0] == pytest.approx([0, 5, np.cos(2)], abs=1e-9)
    with pytest.raises(ValueError, match="give an xarray DataArray"):
        hs.particles(charge, steps=1, dt=1, electric_field_z=section.values)


def test_an_external_field_is_read_in_its_units():
    x = xr.Variable("x", np.linspace(-200, 200, 5), {"units": "cm"})
    spring = xr.DataArray(-1e-5 * x.values, {"x": x}, attrs={"units": "kV/m"})
    charge = dict(x=[1], y=[0], z=[0], mass=[1], charge=[1])
    run = dict(steps=20, dt=0.1, order=6, device="cpu")
    result = hs.particles(charge, electric_field_x=spring, **run)
    assert result["position"][0] == pytest.approx([np.cos(2), 0, 0], abs=1e-9)
    with pytest.raises(ValueError, match='has the units "kV/m"'):
        hs.particles(charge, magnetic_field_x=spring, **run)


def test_a_book_of_options_may_be_a_data_frame():
    book = pd.DataFrame({"spot": [36, 44, -1], "strike": 40, "rate": ["6%", "0.06", None]})
    contract = dict(volatility=0.2, maturity=1, cash_dividend={0.3: 1, 0.8: 1})
    with pytest.raises(ValueError, match="book, row 2: the spot is -1") as skipped:
        hs.option(book=book, **contract)
    result = skipped.value.result
    alone = [hs.option(spot=spot, strike=40, rate=0.06, **contract) for spot in (36, 44)]
    np.testing.assert_array_equal(result["price"], [*(x.summary["price"] for x in alone), np.nan])
    assert alone[0]["exercise_boundary"]["time"][-1] == 1
