"""Prints the answers of pick.py, and checks them against pick.json as the manual says to read it."""

import json
import math
import sys
from pathlib import Path

import pick

TREE = json.loads(Path("pick.json").read_text(encoding="utf-8"))


def holds(condition, values):
    ((kind, fields),) = condition.items()
    if kind in ("at_most", "above"):
        factors = [values[at] for at in fields["quantity"]["factors"]]
        per = 1.0 if fields["quantity"]["per"] is None else values[fields["quantity"]["per"]]
        if None in [*factors, per]:
            return False
        bound = fields["threshold"] * per
        return math.prod(factors) <= bound if kind == "at_most" else math.prod(factors) > bound
    value = values[fields["feature"]]
    if kind == "missing" or value is None:
        return kind == "missing" and value is None
    if kind == "multiple_of":
        return abs(value) <= 9e15 and value % fields["divisor"] == 0
    categories = TREE["features"][fields["feature"]]["categories"]
    text = json.dumps(value) if isinstance(value, bool) else value
    return text in [categories[code] for code in fields["categories"]]


def pick_by_json(values):
    values = [None if value == "" else value for value in values]
    at = 0
    while fork := TREE["nodes"][at].get("fork"):
        at = at + 1 if holds(fork["condition"], values) else fork["otherwise"]
    return TREE["algorithms"][TREE["nodes"][at]["leaf"]["order"][0]]


def refuses(error, function, *arguments):
    try:
        function(*arguments)
    except error:
        return True
    return False


for numbers, text, flag, among in json.loads(Path("probes.json").read_text(encoding="utf-8")):
    values = [*numbers, text, flag]
    features = dict(zip(pick.FEATURES, values, strict=True))
    known = {name: value for name, value in features.items() if value is not None}
    assert pick.pick(features) == pick.pick(known) == pick_by_json(values)
    best = pick.pick(features, among=[TREE["algorithms"][at] for at in among])
    answers = [pick.pick(features), best, int(pick.is_outside(features)), len(pick.shortlist(features))]
    sys.stdout.buffer.write(("|".join(map(str, answers)) + "\n").encode())

assert refuses(ValueError, pick.pick, {}, [])
assert refuses(ValueError, pick.pick, {}, ["stranger"])
assert refuses(TypeError, pick.pick, {}, "12")
assert refuses(TypeError, pick.is_outside, {"M": "12"})
assert refuses(TypeError, pick.is_outside, {"型": 12})
