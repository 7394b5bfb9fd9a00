"""Runs the halostep on PATH as a user would, in an empty folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Program:
    def __init__(self, device):
        self.device = device

    def run(self, *arguments, ranks=1, **options):
        """Keyword arguments become options of `halostep obstacle`, unless a command is given."""
        words = [str(word) for word in arguments] or ["obstacle"]
        for name, value in {"device": self.device, **options}.items():
            words += ["--" + name.replace("_", "-")] + ([] if value is True else [str(value)])
        return launch("halostep", *words, ranks=ranks)

    def solve(self, *arguments, code=0, **options):
        done = self.run(*arguments, json=True, **options)
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout)

    def refuse(self, *arguments, code=2, **options):
        """The one message of a run that must fail."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout) == (code, ""), done.stderr
        assert done.stderr.count("halostep: ") == 1, done.stderr
        return done.stderr


def launch(*words, ranks=1):
    launcher = [os.environ.get("MPIEXEC", "mpiexec"), "-n", str(ranks)] if ranks > 1 else []
    return subprocess.run([*launcher, *words], capture_output=True, text=True, timeout=120)


def present_devices():
    chosen = json.loads(launch("halostep", "info", "--json").stdout)["device"]
    return sorted({"cpu", chosen})


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Open MPI otherwise waits a second or two before it ends a job that failed.
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")


@pytest.fixture(params=present_devices())
def halostep(request):
    """For what depends on the device."""
    return Program(request.param)


@pytest.fixture
def on_cpu():
    """For what does not."""
    return Program("cpu")
