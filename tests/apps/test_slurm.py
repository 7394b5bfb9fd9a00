"""Every template, submitted to a real SLURM that has a network to itself."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import EXAMPLES, ROOT, wait_until

ISOLATED = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
LAUNCHERS = ["srun --mpi=pmix", "mpirun --bind-to none"]
DOME = ["--config", EXAMPLES / "dome.ini", "--grid", 17]
SITE = """
gpu_job=(--nodes=1 --ntasks-per-node=2 --gpus-per-node=2 --cpus-per-task=1)
cpu_job=(--partition=cpu --nodes=1 --ntasks-per-node=1 --cpus-per-task=2)
"""


class Slurm:
    def __init__(self, folder, process):
        self.folder = folder
        self.inside = ["nsenter", f"--net=/proc/{process}/ns/net"]
        self.templates = shutil.copytree(ROOT / "slurm", folder / "my jobs")
        with open(self.templates / "site.sh", "a") as site:
            site.write(SITE)

    def call(self, *words, **variables):
        environment = {
            **os.environ,
            "SLURM_CONF": str(self.folder / "slurm.conf"),
            "OMPI_MCA_oob_tcp_if_include": "lo",
            "OMPI_MCA_odls_base_sigkill_timeout": "1",
            "HALOSTEP_PYTHON": sys.executable,
            **variables,
        }
        command = [*self.inside, *map(str, words)]
        return subprocess.check_output(command, env=environment, text=True, timeout=60).strip()

    def submit(self, template, *arguments, options=(), **variables):
        script = self.templates / f"{template}.sbatch"
        words = [self.templates / "submit", "--parsable", *options, script, *arguments]
        return self.call(*words, **variables)

    def finish(self, job, state="COMPLETED"):
        """The job's log, once it has ended."""
        wait_until(lambda: not self.call("squeue", "--noheader", "--jobs", job), 90, pause=0.1)
        log = "".join(file.read_text() for file in Path().glob(f"slurm-{job}*.out"))
        states = self.call("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job)
        assert set(states.split()) == {state}, log
        return log


@pytest.fixture(scope="module")
def slurm():
    if not shutil.which("slurmctld", path=os.environ["PATH"] + ":/usr/sbin"):
        pytest.skip("SLURM is not installed")
    if os.geteuid() != 0 or subprocess.run([*ISOLATED, "true"]).returncode != 0:
        pytest.skip("this user cannot make namespaces")
    with tempfile.TemporaryDirectory() as name:  # a socket's path must be short
        folder = Path(name)
        with subprocess.Popen([*ISOLATED, ROOT / "tests/cluster/slurm.sh", folder]) as daemons:
            try:
                cluster = Slurm(folder, daemons.pid)
                wait_until((folder / "slurmd.pid").exists)
                wait_until(lambda: cluster.call("sinfo", "-hpgpu", "-o%t") == "idle", pause=0.1)
                yield cluster
            finally:
                daemons.kill()


def attributes(file):
    with h5py.File(file) as result:
        return dict(result.attrs)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_the_obstacle_template_runs_one_job_on_all_its_tasks(slurm, launcher):
    log = slurm.finish(slurm.submit("obstacle", *DOME, "-o", "a.h5", HALOSTEP_LAUNCHER=launcher))
    result = attributes("a.h5")
    assert (result["ranks"], result["converged"], result["threads"]) == (2, 1, 1)
    assert log.count("this job has GPUs, but runs on CPUs") == (result["device"] == "cpu")


def test_the_templates_for_fields_colonies_and_cpus(slurm):
    jobs = [
        slurm.submit("field", EXAMPLES / "quadrupole.csv", "--grid", 9, "-o", "field.h5"),
        slurm.submit("colonies", EXAMPLES / "capitals.csv", "--iterations", 5, "-o", "tsp.h5"),
        slurm.submit("cpu", "obstacle", *DOME, "-o", "cpu.h5"),
    ]
    logs = [slurm.finish(job) for job in jobs]
    assert attributes("field.h5")["ranks"] == attributes("tsp.h5")["ranks"] == 2
    assert [attributes("cpu.h5")[key] for key in ("ranks", "threads", "device")] == [1, 2, "cpu"]
    assert "GPUs" not in logs[2]


def test_a_sweep_gives_each_task_its_value(slurm):
    values = ["-1", "-2 * x", "-4"]
    job = slurm.submit("sweep", "source", *values, "--", "obstacle", *DOME, options=["-a1-3"])
    slurm.finish(job)
    for task, value in enumerate(values, 1):
        stem = f"sweep-{job}/source_{task}"
        assert f"source = {value}\n" in attributes(stem + ".h5")["config"]
        assert json.loads(Path(stem + ".json").read_text())["converged"]


def test_a_scaling_study_leaves_a_table_and_a_plot(slurm):
    sizes = {"STRONG_SIDE": "24", "WEAK_SIDE": "16", "SWEEPS": "10"}
    job = slurm.submit("scaling", options=["--ntasks-per-node=3"], **sizes)
    slurm.finish(job)
    rows = [row.split() for row in Path(f"scaling-{job}/scaling.txt").read_text().splitlines()[1:]]
    assert [row[:3] for row in rows] == [
        *[["strong", str(ranks), "24x24x24"] for ranks in (1, 2, 3)],
        *[["weak", str(ranks), f"16x16x{16 * ranks}"] for ranks in (1, 2, 3)],
    ]
    assert Path(f"scaling-{job}/scaling.png").stat().st_size > 10_000


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_long_job_checkpoints_at_the_warning_requeues_and_finishes(slurm, on_cpu, launcher):
    run = ["obstacle", "--config", EXAMPLES / "plume.ini", "--grid=65x33x33", "--steps=300"]
    series = ["-o", "run.h5", "--output-every=100", "--device=cpu"]
    job = slurm.submit("long", *run, *series, HALOSTEP_LAUNCHER=launcher)
    wait_until(Path("run_00000000.h5").exists)
    slurm.call("scancel", "--batch", "--signal=USR1", job)
    log = slurm.finish(job)
    assert re.search("stopped by a signal.*resuming from", log, re.DOTALL), log
    on_cpu.solve(*run, output="whole.h5", ranks=2)
    with h5py.File("run.h5") as pieced, h5py.File("whole.h5") as whole:
        assert pieced.attrs["resumed"] and np.array_equal(pieced["u"], whole["u"])
    assert Path("run.xmf").read_text().count("<Time ") == 4


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_a_cancelled_long_job_leaves_a_checkpoint_and_stays_cancelled(slurm, launcher):
    run = ["particles", "--config", EXAMPLES / "belt.ini", "--steps=1e9"]
    series = ["-o", "run.h5", "--output-every=1e8"]
    job = slurm.submit("long", *run, *series, HALOSTEP_LAUNCHER=launcher)
    wait_until(Path("run_00000000.h5").exists)
    slurm.call("scancel", job)
    log = slurm.finish(job, "CANCELLED")
    assert Path(f"checkpoint-{job}.h5").exists(), log
