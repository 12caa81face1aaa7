"""The package as a guest in a process: the GIL, signals, forks and the command."""

import os
import select
import signal
import subprocess
import sys
import sysconfig
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import CHURN, posix, run_command, run_script

import whichalgo


@posix
def test_other_threads_run_during_work(tmp_path):
    # The work waits on a pipe that only another Python thread can fill.
    script = """
        import os, pathlib, sys, threading, whichalgo
        pipe, data = map(pathlib.Path, sys.argv[1:])
        os.mkfifo(pipe)
        threading.Thread(target=pipe.write_bytes, args=[data.read_bytes()]).start()
        print(len(whichalgo.features(pipe)))
    """
    done = run_script(script, tmp_path / "pipe.csv", CHURN)
    assert done.stdout == "1\n", done.stderr


@posix
def test_ctrl_c_stops_hours_of_work_and_leaves_the_store_usable():
    script = """
        import os, signal, threading, whichalgo
        signal.signal(signal.SIGINT, signal.default_int_handler)
        database = whichalgo.open("builtin:weka13")
        threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            database.evaluate(method="art", protocol="holdout", splits=1000, trees=10000)
        except KeyboardInterrupt:
            print(len(database.export("problems")))
    """
    done = run_script(script)
    assert done.stdout == "393\n", done.stderr


@posix
def test_it_works_after_a_fork_and_without_the_optional_packages():
    script = """
        import os, sys
        class Absent:
            def find_spec(self, name, *rest):
                if name in ("pandas", "polars", "catboost", "lightgbm", "xgboost", "distributed"):
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, Absent())
        import whichalgo
        X, y = whichalgo.load(sys.argv[1])
        pick = whichalgo.recommend(X, y).pick
        if os.fork() == 0:
            os._exit(whichalgo.recommend(X, y).pick != pick)
        print(os.wait()[1], len(whichalgo.estimator("lda").fit(X, y).predict(X)))
    """
    done = run_script(script, CHURN)
    assert done.stdout == "0 600\n", done.stderr


@posix
def test_every_write_that_a_forked_child_is_told_of_is_stored(tmp_path):
    script = """
        import multiprocessing, sys, whichalgo
        database = whichalgo.open(sys.argv[1])
        def write(number):
            database.ingest(results=[{"problem": f"p{number}", "algorithm": "a", "accuracy": 0.5}])
            return f"p{number}"
        acknowledged = [write(0)]
        with multiprocessing.get_context("fork").Pool(4) as pool:
            children = pool.map_async(write, range(1, 41), chunksize=1)
            acknowledged += map(write, range(41, 50))
            acknowledged += children.get()
        for handle in (database, whichalgo.open(sys.argv[1])):
            print(sorted(handle.export("runs")["problem"]) == sorted(acknowledged), len(acknowledged))
    """
    done = run_script(script, tmp_path / "lab.whichalgo")
    assert done.stdout == "True 50\n" * 2, done.stderr


@posix
def test_a_forked_server_picks_and_records_while_its_parent_holds_a_snapshot(tmp_path):
    script = """
        import os, sys, whichalgo
        database = whichalgo.open(sys.argv[1])
        database.record("before", "a", runtime=1)
        snapshot = database.snapshot()
        selector = database.selector(features=[], candidates=["b"])
        if os.fork() == 0:
            database.record("child", selector.pick([]).algorithm, runtime=2)
            sys.exit()
        status = os.wait()[1]
        database.record("after", "a", runtime=3)
        print(status, snapshot.export("runs")["problem"], database.export("runs")["problem"])
    """
    done = run_script(script, tmp_path / "lab.whichalgo")
    assert done.stdout == "0 ['before'] ['after', 'before', 'child']\n", done.stderr


def test_the_threads_last_from_call_to_call():
    script = """
        import psutil, whichalgo
        database = whichalgo.open(":memory:")
        def threads_after_a_call():
            database.info()
            return {thread.id for thread in psutil.Process().threads()}
        before = threads_after_a_call()
        print(all(threads_after_a_call() == before for _ in range(20)))
    """
    done = run_script(script)
    assert done.stdout == "True\n", done.stderr


def test_more_writers_than_cores_take_turns(lab):
    def write(number):
        runs = [{"problem": f"new-{number}-{at}", "algorithm": "tree", "accuracy": 0.5} for at in range(20)]
        lab.ingest(results=runs, threads=2)

    before = len(lab.export("runs"))
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, range(24)))
    assert len(lab.export("runs")) == before + 24 * 20


def test_the_command_is_installed_and_gives_its_exit_status():
    command = Path(sysconfig.get_path("scripts")) / "whichalgo"
    version = subprocess.run([command, "--version"], capture_output=True, text=True, check=True)
    assert version.stdout.split() == ["whichalgo", whichalgo.__version__]
    assert run_command("recommend", "absent.csv").returncode == 1
    assert run_command("recommend", "--no-such-flag").returncode == 2


@posix
def test_work_that_reports_nothing_gets_a_spinner_on_a_terminal():
    import pty

    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "whichalgo", "features", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(line, env=os.environ | {"TERM": "xterm"}, **pipes) as process:
        assert select.select([screen], [], [], 60)[0]
        assert b"working" in os.read(screen, 1000)
        assert b"statistical.ins_num" in process.communicate(CHURN.read_bytes())[0]


@posix
@pytest.mark.parametrize("forks", ["before", "during"])
def test_a_killed_writer_leaves_no_lock_with_its_idle_child(tmp_path, forks):
    # The write has the store's lock while it waits for the pipe's data. The child idles until its input ends.
    script = """
        import os, signal, sys, threading, whichalgo
        store, pipe, forks = sys.argv[1:]
        def fork_idler():
            started, tell = os.pipe()
            if os.fork() == 0:
                os.write(tell, b"x")
                os.read(0, 1)
                os._exit(0)
            os.read(started, 1)
        database = whichalgo.open(store)
        database.record("before", "a", runtime=1)
        snapshot = database.snapshot()
        if forks == "before":
            fork_idler()
        os.mkfifo(pipe)
        threading.Thread(target=lambda: database.ingest(results=pipe)).start()
        feed = open(pipe, "w")
        if forks == "during":
            fork_idler()
        os.kill(os.getpid(), signal.SIGKILL)
    """
    store = tmp_path / "lab.whichalgo"
    command = [sys.executable, "-c", textwrap.dedent(script), store, tmp_path / "pipe", forks]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as writer:
        assert writer.wait() == -signal.SIGKILL
        database = whichalgo.open(store)
        database.ingest(results=[{"problem": "after", "algorithm": "a", "runtime": 2}], wait=0)
        database.compact(wait=0)
        assert database.export("runs")["problem"] == ["after", "before"]
