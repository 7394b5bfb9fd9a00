"""The options of halostep-plot, which never overwrites what a result was made from."""

import os
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import EXAMPLES, ROOT, launch
from figure_checks import draw
from halostep import load
from halostep.plotting import command
from halostep.plotting.picture_file import is_an_input, write_picture
from matplotlib.figure import Figure
from matplotlib.image import imread
from PIL import Image

OBSTACLE = ROOT / "tests/formats/1/obstacle_result.h5"


@pytest.fixture
def plot(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit code and its messages."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["halostep-plot", *map(str, words)])
        return command.main(), capsys.readouterr().err

    return run


def test_a_name_without_an_extension_does_not_overwrite_the_image(on_cpu):
    shutil.copy(EXAMPLES / "shapes.png", "shapes.png")
    on_cpu.solve("corners", "shapes.png", output="shapes.h5")
    done = launch("halostep-plot", "shapes.h5", "-o", "shapes")
    assert done.returncode == 2 and "shapes.png would overwrite an input" in done.stderr
    assert Path("shapes.png").read_bytes() == (EXAMPLES / "shapes.png").read_bytes()


def test_files_behind_links_and_external_storage_are_inputs(on_cpu):
    with h5py.File("linked.png", "w") as linked:
        linked.create_dataset("data", data=np.eye(16), external=[("pixels.raw", 0, 2048)])
    with h5py.File("made.h5", "w") as made:
        made["data"] = h5py.ExternalLink("linked.png", "/data")
    on_cpu.solve("corners", "made.h5:/data", output="a.h5")
    os.symlink("pixels.raw", "soft.png")
    os.link("pixels.raw", "hard.png")
    Path("earlier.png").touch()
    for name in ["linked.png", "pixels.raw", "soft.png", "hard.png", "earlier.png"]:
        is_input = is_an_input(Path(name), load("a.h5")._whole(), Path("a.h5"), is_named=True)
        assert is_input == (name != "earlier.png"), name


def test_a_picture_is_replaced_whole_or_not_at_all():
    Path("a.svg").write_text("earlier")
    os.symlink("a.svg", "link.svg")
    broken = Figure()
    broken.suptitle(r"$\unknown$")
    with pytest.raises(ValueError):
        write_picture(broken, Path("link.svg"))
    assert Path("a.svg").read_text() == "earlier"
    write_picture(Figure(), Path("link.svg"))
    assert Path("a.svg").read_text().endswith("</svg>\n") and Path("link.svg").is_symlink()
    assert sorted(os.listdir()) == ["a.svg", "link.svg"]


def test_a_result_in_python_does_not_overwrite_hdf5_files():
    shutil.copy(OBSTACLE, "a.png")
    shutil.copy(OBSTACLE.with_name("obstacle_sealed.h5"), "sealed.png")
    result = load("a.png")
    with pytest.raises(ValueError, match="would overwrite the result"):
        result.plot("a.png")
    with pytest.raises(ValueError, match="would overwrite an input"):
        draw(result._whole(), "sealed.png")


def test_each_choice_has_an_option_that_takes_negative_numbers(plot):
    options = "--panel xy --quantity u --at -1e-3 .5 0.5 --slice z=0.6 --range -2.5e-2 auto"
    options += " --cmap gray --units length=mm,quantity=K --title Sag --size 4 3 --dpi 50"
    assert plot(OBSTACLE, "-o", "a", *options.split()) == (0, "")
    choices = {"panel": "xy", "slice": "z=0.6", "range": (-0.025, None), "cmap": "gray"}
    choices.update(units={"length": "mm", "quantity": "K"}, title="Sag", size=(4, 3), dpi=50)
    load(OBSTACLE).plot("b.png", **choices)
    assert imread("a.png").shape == (150, 200, 4)
    assert np.array_equal(imread("a.png"), imread("b.png"))


@pytest.mark.parametrize("words, message", [
    ("--panel side", "there is no panel 'side'; this result has xy, xz, yz, profile and"),
    ("--panel xy -o absent/a.png", "cannot write absent/a.png: No such file or directory"),
    ("-o a.doc", "cannot write a.doc: the formats of a picture are"),
    ("--animate", "a.h5 is not a series"),
    ("--animate -o a.pdf", "cannot write a.pdf: the formats of an animation are gif,"),
])
def test_a_mistake_gives_one_message_and_no_file(plot, words, message):
    shutil.copy(OBSTACLE, "a.h5")
    code, said = plot("a.h5", *words.split())
    assert code == 2 and said.startswith("halostep: " + message) and said.count("\n") == 1
    assert os.listdir() == ["a.h5"]


def test_a_missing_library_is_named():
    script = "import sys; sys.modules['matplotlib'] = None; import halostep.plotting.command as c"
    done = launch(sys.executable, "-c", script + "; c.main()", "a.h5")
    assert done.stderr.startswith("halostep: plotting needs Python's h5py and matplotlib")


def test_an_animation_has_the_steps_of_its_own_run_only(on_cpu, plot):
    on_cpu.solve(grid="9x9", source=1, steps=4, dt=0.01, output="a.h5", output_every=2)
    shutil.copy("a_00000002.h5", "a_00000003.h5")
    assert plot("a.h5", "--animate", "--panel", "xy", "--fps", "4", "--dpi", "40") == (0, "")
    with Image.open("a.gif") as movie:
        assert (movie.n_frames, movie.info["duration"]) == (3, 250)


def test_a_point_outside_the_grid_takes_the_nearest_node_and_one_without_a_grid_is_ignored():
    far, corner = (load(OBSTACLE).plot(at=(x, x, x), panel="xy") for x in (-9, 0))
    assert far.axes[0].get_title() == corner.axes[0].get_title()
    assert load(OBSTACLE.with_name("tsp_result.h5")).plot(at=(1, 2, 3)).axes
