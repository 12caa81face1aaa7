"""The autotuner's Python face. The Rust suite tests what it learns."""

import asyncio
import inspect
import os
import random
import runpy
import subprocess
import sys

import pytest

import whichalgo

SETTINGS = {"features": ["m", "dtype"], "candidates": ["plain", "packed", "tiled"], "background": False}


def seconds(algorithm, m, dtype):
    return m * (1e-6 if algorithm == ("packed" if dtype == "int8" else "plain") else 2e-6)


def replay(tuner, requests):
    picks = []
    for request in range(requests):
        features = {"m": 16 + request * 37 % 500, "dtype": ["int8", "float16"][request % 2]}
        pick = tuner.pick(features, among=["plain", "packed"])
        tuner.report(pick, runtime=seconds(pick.algorithm, **features))
        picks.append(pick.algorithm)
    return picks


def test_it_learns_repeatably_and_its_log_is_evaluated():
    store = whichalgo.open(":memory:")
    with store.autotuner(**SETTINGS) as tuner:
        picks = replay(tuner, 2000)
    assert picks[:100] == replay(whichalgo.open(":memory:").autotuner(**SETTINGS), 100)
    assert picks[1800::2].count("packed") > 90 and picks[1801::2].count("plain") > 90 and "tiled" not in picks
    assert store.autotuner(**SETTINGS).status().evidence == 2000
    with pytest.raises(whichalgo.InputError, match="closed"):
        tuner.pick({"m": 1})

    by_hand = {"by hand": lambda features: "packed" if features["dtype"] == "int8" else "plain"}
    table = store.evaluate(log=True, selectors=by_hand).to_pandas().set_index("choice")
    assert table.loc["by hand", "verdict"] in ("better", "unclear")
    assert table.loc["by hand", "mean_low"] < 265.5e-6 < table.loc["by hand", "mean_high"]
    with pytest.raises(ZeroDivisionError):
        store.evaluate(log=True, selectors={"broken": lambda features: 1 / 0})


def test_an_exception_in_a_decorated_function_counts_and_goes_on():
    tuner = whichalgo.open(":memory:").autotuner("divide", **SETTINGS, default="tiled")

    @tuner.tune(lambda m: {"m": m})
    def invert(algorithm, m):
        return algorithm, 1 / m

    assert invert(4) == ("tiled", 0.25)
    with pytest.raises(ZeroDivisionError):
        invert(0)
    assert tuner.status()[:2] == (2, 1)


def test_a_method_gets_its_algorithm_after_self():
    tuner = whichalgo.open(":memory:").autotuner(**SETTINGS)

    class Kernel:
        @tuner.tune(lambda self, m: {"m": m})
        def launch(self, algorithm, m):
            return self, algorithm, m

    kernel = Kernel()
    assert kernel.launch(4) == kernel.launch(m=4) == (kernel, "plain", 4)
    assert list(inspect.signature(kernel.launch).parameters) == ["m"]


def test_a_coroutine_is_followed_to_its_end_and_a_generator_is_refused():
    tuner = whichalgo.open(":memory:").autotuner(**SETTINGS)
    tune = tuner.tune(lambda m: {"m": m})

    @tune
    async def invert(algorithm, m):
        await asyncio.sleep(0)
        return algorithm, 1 / m

    assert asyncio.run(invert(4)) == ("plain", 0.25)
    with pytest.raises(ZeroDivisionError):
        asyncio.run(invert(0))
    assert tuner.status()[:2] == (2, 1)

    def count(algorithm, m):
        yield from range(m)

    with pytest.raises(whichalgo.InputError, match="generator"):
        tune(count)


def test_misuse_is_refused():
    with pytest.raises(whichalgo.InputError, match=r"metric .foo. does not say .* minimize=True$"):
        whichalgo.open(":memory:").autotuner(**SETTINGS, metric="foo")
    tuner = whichalgo.open(":memory:").autotuner(**SETTINGS, metric="price", minimize=True)
    pick = tuner.pick([16, "int8"])
    tuner.report(pick, score=3)
    with pytest.raises(whichalgo.Error, match="reported already"):
        tuner.report(pick, score=3)
    with pytest.raises(whichalgo.InputError, match="no feature 'k'"):
        tuner.pick({"k": 1})
    with pytest.raises(whichalgo.InputError, match="names no candidate"):
        tuner.pick({"m": 1}, among=[])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_tunes_too_and_an_exit_stores_what_is_left(tmp_path):
    program = f"""
import os, sys, whichalgo
tuner = whichalgo.open(sys.argv[1]).autotuner(**{SETTINGS | {"background": True}})
def serve(count):
    for m in range(count):
        tuner.report(tuner.pick({{"m": m}}), runtime=1)
serve(10)
if os.fork():
    os.wait()
serve(100)
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "store"], check=True, timeout=120)
    assert whichalgo.open(tmp_path / "store").autotuner(**SETTINGS).status().evidence == 210


def test_what_it_learned_survives_compiling(tmp_path):
    """Its log hardly ever runs a loser, which must not make the losers look good."""
    chance = random.Random(1)

    def draw():
        return {"m": int(2 ** chance.uniform(1, 12)), "dtype": chance.choice(["i8", "f16"])}

    def best(features):
        return "c" if features["dtype"] == "i8" else "b" if features["m"] > 100 else "a"

    store = whichalgo.open(":memory:")
    with store.autotuner("job", features=["m", "dtype"], candidates=list("abc"), background=False) as tuner:
        for features in (draw() for _ in range(900)):
            pick = tuner.pick(features)
            slowdown = 1 if pick.algorithm == best(features) else 3
            tuner.report(pick, runtime=features["m"] * 1e-6 * slowdown * chance.lognormvariate(0, 0.05))
    store.compile(tmp_path / "pick.py", task="job")
    frozen = runpy.run_path(tmp_path / "pick.py")["pick"]
    assert sum(frozen(features) != best(features) for features in (draw() for _ in range(1000))) <= 30
