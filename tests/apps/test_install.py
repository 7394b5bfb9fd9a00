"""An installed halostep, as its users meet it.

HALOSTEP_PREFIX names one to check. Otherwise the build in HALOSTEP_BUILD is installed and packaged.
"""

import json
import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, launch


def output_of(*words, ranks=1):
    done = launch(*map(str, words), ranks=ranks)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps") or "HALOSTEP_PREFIX" in os.environ:
        pytest.skip("no Debian package can be made")
    folder = tmp_path_factory.mktemp("package")
    build = os.environ["HALOSTEP_BUILD"]
    output_of("cpack", "--config", f"{build}/CPackConfig.cmake", "-B", folder)
    return next(folder.glob("halostep_*.deb"))


@pytest.fixture(scope="module", params=["cmake", "deb"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    if request.param == "deb":
        output_of("dpkg-deb", "--extract", request.getfixturevalue("package"), folder)
        return folder / "usr"
    if "HALOSTEP_PREFIX" in os.environ:
        return Path(os.environ["HALOSTEP_PREFIX"])
    output_of("cmake", "--install", os.environ["HALOSTEP_BUILD"], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_the_main_job_needs_neither_the_checkout_nor_the_build(prefix):
    program, dome = prefix / "bin/halostep", prefix / "share/halostep/examples/dome.ini"
    job = [program, "obstacle", "--config", dome, "-o", "dome.h5", "--json"]
    summary = json.loads(output_of(*job, ranks=2))
    assert (summary["status"], summary["ranks"]) == ("converged", 2)
    assert summary["error_l2"] == pytest.approx(1.41e-4, abs=1e-6)  # as dome.ini says
    output_of(prefix / "bin/halostep-plot", "dome.h5")
    assert Path("dome.png").stat().st_size > 10_000
    assert os.access(prefix / "share/halostep/slurm/submit", os.X_OK)
    (library,) = prefix.glob("lib*/**/libhalostep.so")
    links = output_of("ldd", program, library)
    settings = "".join(file.read_text() for file in prefix.glob("**/*.cmake"))
    assert "halostep::halostep" in settings
    assert f"{ROOT}/" not in links + settings and "not found" not in links


def test_the_python_package_lies_where_python_looks(prefix, monkeypatch):
    version = "{}.{}".format(*sys.version_info)
    inside = "python3/dist-packages" if prefix.name == "usr" else f"python{version}/site-packages"
    folder = prefix / "lib" / inside
    monkeypatch.setenv("PYTHONPATH", str(folder))
    script = "import halostep as hs; print(hs.obstacle(grid=9, boundary=2)['u'].min(), hs.__file__)"
    lowest, file = output_of(sys.executable, "-Bc", script).split(maxsplit=1)
    assert (round(float(lowest), 6), file.strip()) == (2, str(folder / "halostep/__init__.py"))
    assert "def obstacle(" in (folder / "halostep/__init__.pyi").read_text()


@pytest.mark.parametrize("prefix", ["cmake"], indirect=True)
def test_an_outside_program_builds_on_the_library_and_all_its_headers(prefix):
    source = shutil.copytree(prefix / "share/halostep/examples/library", Path("source"))
    include = prefix / "include"
    headers = [path.relative_to(include) for path in include.glob("halostep/**/*.hpp")]
    assert Path("halostep/solvers/obstacle/solver.hpp") in headers
    assert not any("detail" in path.parts for path in headers)
    with open(source / "three_jobs.cpp", "a") as program:
        program.writelines(f"#include <{header}>\n" for header in headers)
    output_of("cmake", "-S", source, "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "build", "--parallel")
    lines = output_of("build/three_jobs", ranks=3).splitlines()
    assert sum("membrane" in line for line in lines) == 2
    assert "a block of the membrane rises to 0.5" in lines
    assert f"gravity is {-6.6743e-11 * 5.972e24 / 6.371e6**2:.3f} m/s^2" in lines
    assert "the tour has length 100" in lines
    # Half of the outbreaks die out. The rest infect the fraction s = 1 - exp(-2 s) = 0.7968 of the
    # 1000 people. The margin of 8 allows for a town of finite size.
    low, high = map(int, re.findall(r"\d+", output_of("build/epidemic", ranks=2)))
    assert low - 8 < 500 * 0.7968 < high + 8 and 0 < high - low < 15
    assert output_of("build/pascal", ranks=3) == f"64 choose 32 is {math.comb(64, 32)}\n"


@pytest.mark.parametrize("prefix", ["cmake"], indirect=True)
def test_the_manuals_first_program_builds_and_runs(prefix):
    page = (ROOT / "docs/library.md").read_text()
    for text, name in re.findall(r"^```\w+\n((?://|#) (\S+)\n.*?)^```", page, re.M | re.DOTALL):
        Path(name).write_text(text)
    output_of("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "build")
    lines = output_of("build/membrane", ranks=2).splitlines()
    heights = [float(line.split()[-1]) for line in lines]
    assert len(heights) == 2 and max(heights) == 0.5  # the top of the obstacle


def test_bash_completes_commands_options_and_their_words(prefix):
    def completions(*words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
        script += '_halostep "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
        file = prefix / "share/bash-completion/completions/halostep"
        return output_of("bash", "-c", script, file, prefix / "bin/halostep", *words).split()

    assert completions("o") == ["obstacle", "option"]
    assert completions("tsp", "--check") == ["--checkpoint", "--checkpoint-every"]
    assert "--output" in completions("field", "-")
    assert completions("obstacle", "--exchange", "") == ["sync", "async"]
    assert completions("obstacle", "--config", "") == []


def test_the_package_depends_on_what_the_program_loads(package):
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    for name in ["libhdf5-", "libboost-program-options", "libgomp", "python3-h5py", "numpy", "mpi"]:
        assert name in depends
    assert not re.search(r"-dev\b", depends)
    assert subprocess.run(["apt-get", "install", "--simulate", package], timeout=60).returncode == 0
