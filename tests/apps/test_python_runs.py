"""A run under way: its steps, other threads, Ctrl-C and its progress."""

import multiprocessing
import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import EXAMPLES
from python_support import assert_same_datasets, run_python

import halostep as hs

pytestmark = pytest.mark.filterwarnings("ignore:.*speed of light")

HEAT = dict(grid=(17, 13), source="1 + t*x", steps=12, dt=0.01)
STEPPING = {
    "obstacle": HEAT,
    "particles": dict(config=EXAMPLES / "belt.ini", steps=12),
    "automaton": dict(input=EXAMPLES / "glider.rle3", steps=12),
    "tissue": dict(config=EXAMPLES / "tissue-spheroid.ini", grid=13, steps=12),
}
ENDLESS = dict(grid=33, source=1, steps=10**9, dt=1e-3)


@pytest.mark.parametrize("command", STEPPING)
def test_each_state_is_the_file_of_its_step(halostep, command):
    function, job = getattr(hs, command), dict(STEPPING[command], device=halostep.device)
    expected = function(**job, output="series.h5", output_every=1)
    run = hs.iterate(function, every=4, output="other.h5", output_every=3, **job)
    states = list(run)
    assert [state.summary["step"] for state in states] == [0, 4, 8, 12]
    for state in states:
        assert_same_datasets(state, hs.load(f"series_{state.summary['step']:08}.h5"))
    assert_same_datasets(run.finish(), expected)
    assert os.path.exists("other_00000009.h5")


def test_a_run_can_pause_while_others_work_and_then_go_on():
    first, second = (hs.iterate(hs.obstacle, **HEAT) for _ in range(2))
    for state in first:
        if state.summary["step"] == 5:
            break
    assert [next(second).summary["step"], next(first).summary["step"]] == [0, 6]
    assert_same_datasets(first.finish(), hs.obstacle(**HEAT))
    second.close()
    assert list(second) == []
    with pytest.raises(RuntimeError, match="closed"):
        second.finish()


def test_a_stopped_run_gives_its_result_so_far_or_its_checkpoint():
    def stopped_after_three(**options):
        with hs.iterate(hs.obstacle, every=3, **HEAT, **options) as run:
            return [next(run), next(run)][-1], run.stop()

    state, result = stopped_after_three()
    assert np.array_equal(result["u"], state["u"]) and len(result["steps/time"]) == 3
    assert stopped_after_three(checkpoint="c.h5")[1].summary["interrupted"]
    resumed = hs.iterate(hs.obstacle, every=3, checkpoint="c.h5", resume=True, **HEAT)
    assert [state.summary["step"] for state in resumed] == [6, 9, 12]
    assert np.array_equal(resumed.finish()["u"], hs.obstacle(**HEAT)["u"])


@pytest.mark.parametrize("command", [*STEPPING, "steady"])
def test_a_run_can_stop_at_its_start_and_resume_from_there(command):
    function = getattr(hs, command, hs.obstacle)
    job = STEPPING.get(command, dict(grid=9, source=1))
    run = hs.iterate(function, **job)
    state, result = next(run), run.stop()
    assert all(np.array_equal(state[name], result[name]) for name in state)
    assert hs.iterate(function, checkpoint="c.h5", **job).stop().summary["interrupted"]
    assert_same_datasets(function(checkpoint="c.h5", resume=True, **job), function(**job))


def test_a_series_stays_in_the_folder_where_its_run_began():
    run = hs.iterate(hs.obstacle, output="a.h5", output_every=6, **HEAT)
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    run.finish()
    assert os.listdir() == [] and os.path.exists("../a_00000012.h5")


def test_iterating_reports_failures_as_a_call_does():
    with pytest.raises(hs.NotConverged):
        list(hs.iterate(hs.obstacle, method="jacobi", max_iterations=1, **HEAT))
    with pytest.raises(ValueError, match="source is NaN.*t = 0.06"):
        list(hs.iterate(hs.obstacle, **{**HEAT, "source": "sqrt(0.055 - t)"}))
    with pytest.raises(ValueError, match="tsp takes no steps"):
        hs.iterate(hs.tsp, EXAMPLES / "capitals.csv")
    with pytest.raises(ValueError, match="every"):
        hs.iterate(hs.obstacle, every=0, **HEAT)


def random_points(count):
    return np.random.default_rng(1).random((count, 3))


@pytest.mark.parametrize(
    "command, job",
    [
        ("obstacle", ENDLESS),
        ("tsp", dict(input=random_points(300), search_time=1000)),
        ("option", dict(spot=[1, 1], payoff="s1 - s2", maturity=1, volatility=0.2, refinement=8)),
    ],
)
def test_another_thread_runs_and_its_ctrl_c_leaves_the_interpreter_working(command, job):
    function = getattr(hs, command)

    def interrupt_once_under_way():
        # Processor time shows that the set-up is over, however busy the machine is.
        began = time.process_time()
        while time.process_time() < began + 1:  # each turn needs the GIL
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt_once_under_way)
    with pytest.raises(KeyboardInterrupt) as caught:
        thread.start()
        function(device="cpu", **job)
    thread.join()
    signal.signal(signal.SIGINT, earlier)
    if command == "tsp":
        assert sorted(caught.value.result["tour"]) == list(range(300))
    assert hs.obstacle(grid=5, source=1).summary["converged"]


def top_under(load):
    return hs.obstacle(grid=33, source=1 + load)["u"].max()


def test_threads_and_forked_processes_can_share_a_sweep():
    expected = [top_under(load) for load in range(4)]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(top_under, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert processes.map_async(top_under, range(4)).get(60) == expected


SWEEP_IN_A_THREAD = """if True:
    import atexit, os, sys, threading, time
    atexit.register(time.sleep, 0.5)  # the threads run on after the package's own exit hook
    at_the_end = []
    atexit.register(lambda: [work() for work in at_the_end])
    import halostep as hs

    solved, loading = threading.Event(), threading.Event()

    def start_sweep(delay=0, **job):
        def sweep():
            time.sleep(delay)
            while True:
                hs.obstacle(device="cpu", **job)
                solved.set()
        threading.Thread(target=sweep, daemon=True).start()

    def slow_down_import_of(module):
        def hook(event, arguments):
            if event == "import" and arguments[0] == module and not loading.is_set():
                loading.set()
                time.sleep(0.2)
        sys.addaudithook(hook)

    def solve_in_a_fork():
        if os.fork() == 0:
            print(hs.obstacle(grid=33, source=1, device="cpu").summary["converged"], flush=True)
            os._exit(0)
        os.wait()
"""
# The delay comes before the native module is loaded, or after it.
FIRST_USE_IMPORTS = ["halostep._core", "halostep._run"]


def test_a_solve_in_a_daemon_thread_hinders_neither_a_fork_nor_the_exit():
    script = f"""
    start_sweep(grid=33, source=1)
    solved.wait()
    for _ in range(5):
        solve_in_a_fork()
    start_sweep(**{ENDLESS})
    time.sleep(0.3)
    """
    assert run_python("-c", SWEEP_IN_A_THREAD + script) == "True\n" * 5


@pytest.mark.parametrize("module", FIRST_USE_IMPORTS)
def test_a_fork_waits_for_a_thread_that_loads_the_solvers(module):
    script = f"""
    slow_down_import_of({module!r})
    start_sweep(grid=33, source=1)
    loading.wait()
    solve_in_a_fork()
    """
    assert run_python("-c", SWEEP_IN_A_THREAD + script) == "True\n"


def test_a_fork_that_waits_for_a_solve_hinders_neither_logging_nor_the_exit():
    script = f"""
    import concurrent.futures.thread, logging
    start_sweep(grid=5, source=1)
    solved.wait()
    start_sweep(**{ENDLESS})
    time.sleep(0.2)
    threading.Thread(target=lambda: os.fork() or os._exit(0), daemon=True).start()
    time.sleep(0.2)
    print(logging.getLogger("sweep").name)
    """
    assert run_python("-c", SWEEP_IN_A_THREAD + script) == "sweep\n"


LATE_LOADS = {
    module: f"slow_down_import_of({module!r}); start_sweep(**job); loading.wait()"
    for module in FIRST_USE_IMPORTS
} | {
    "after the exit hook": "start_sweep(delay=0.1, **job)",
    "by an exit handler": "at_the_end += [lambda: hs.obstacle, lambda: start_sweep(**job)]",
}


@pytest.mark.parametrize("case", LATE_LOADS)
def test_solvers_that_are_loaded_late_do_not_crash_the_exit(case):
    script = f"    job = {ENDLESS}; {LATE_LOADS[case]}"
    assert run_python("-c", SWEEP_IN_A_THREAD + script) == ""


SLOW_CALL = f"""if True:
    import halostep as hs
    try:
        hs.obstacle(**{ENDLESS}, device="cpu", time_limit=0.9, quiet=QUIET)
    except hs.Stopped:
        pass
"""


@pytest.mark.parametrize("quiet", [False, True])
def test_a_terminal_shows_a_bar_and_clears_it(quiet):
    ours, theirs = pty.openpty()
    script = SLOW_CALL.replace("QUIET", str(quiet)) + "    raise SystemExit('end')"
    subprocess.run([sys.executable, "-B", "-c", script], stderr=theirs, timeout=60)
    shown = os.read(ours, 1 << 16).decode()
    assert ("%  1 s  step " in shown) != quiet
    assert shown.endswith("end\r\n" if quiet else "\r\033[Kend\r\n")


def test_a_notebook_shows_a_bar_and_then_the_picture():
    from jupyter_client.manager import start_new_kernel

    manager, client = start_new_kernel()
    messages = []
    try:
        cell = SLOW_CALL.replace("QUIET", "False") + "hs.obstacle(grid=(9, 9), source=1).plot()"
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=60)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok"
    *bars, cleared, picture = [x["content"]["data"] for x in messages if "data" in x["content"]]
    assert bars and all("<progress" in bar["text/html"] for bar in bars)
    assert cleared["text/html"] == "" and "image/png" in picture
