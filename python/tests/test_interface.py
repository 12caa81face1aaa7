"""The public interface: that it covers the command line, and that it changes only on purpose."""

import inspect
import os
import pydoc
import re
import typing

from conftest import ROOT, run_command

import whichalgo

LISTING = ROOT / "schema/python-api.txt"
LIBRARY_METHODS = {"autotuner", "close", "record", "scheduler", "selector", "snapshot", "transaction"}
COMMAND_LINE_FLAGS = {"help", "store", "format", "all", "fail_on"}
PYTHON_KEYWORDS = {"X", "y", "name", "n", "other", "selectors"}


def parameters(function):
    return {name: value for name, value in inspect.signature(function).parameters.items() if name != "self"}


def members(cls):
    """What a class has, with what it inherits from this package's private classes."""
    own = [cls, *(base for base in cls.__mro__[1:] if base.__name__[0] == "_")]
    return {name: inspect.getattr_static(cls, name) for name in sorted(set().union(*map(vars, own)))}


def public_functions():
    for name in whichalgo.__all__:
        thing = getattr(whichalgo, name)
        if inspect.isfunction(thing):
            yield name, thing
        elif isinstance(thing, type):
            for member, value in members(thing).items():
                if member[0] != "_" and inspect.isfunction(value):
                    yield f"{name}.{member}", value


def test_every_command_and_flag_has_its_method_and_keyword():
    listed = run_command("--help").stdout.split("Commands:")[1].split("\n\n")[0]
    commands = set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) - {"help", "completions"}
    assert commands == {name for name in dir(whichalgo.Database) if name[0] != "_"} - LIBRARY_METHODS
    differences = {}
    for command in sorted(commands):
        flags = re.findall(r"^  (?:-\w, |    )--([\w-]+)", run_command(command, "-h").stdout, re.MULTILINE)
        flags = {flag.replace("-", "_") for flag in flags} - COMMAND_LINE_FLAGS
        keywords = set(parameters(getattr(whichalgo.Database, command)))
        differences[command] = (keywords ^ flags) - PYTHON_KEYWORDS
    assert {command: names for command, names in differences.items() if names} == {}


def test_help_shows_every_keyword_and_says_what_it_does():
    for name, function in public_functions():
        assert function.__doc__, name
        kinds = {parameter.kind for parameter in parameters(function).values()}
        assert inspect.Parameter.VAR_KEYWORD not in kinds, name
    shown = pydoc.render_doc(whichalgo.Database.ingest, renderer=pydoc.plaintext)
    assert "dry_run: bool = False" in shown and "Say what would change, and store nothing." in shown


def shape(kind):
    """A type's alternatives, in words that every release of Python agrees on."""
    if typing.get_origin(kind) is typing.Literal:
        return " | ".join(map(repr, typing.get_args(kind)))
    if getattr(typing.get_origin(kind), "__name__", "") in ("Union", "UnionType"):
        return " | ".join(map(shape, typing.get_args(kind)))
    if isinstance(kind, list):
        return f"[{', '.join(map(shape, kind))}]"
    if kind is ...:
        return "..."
    name = kind if isinstance(kind, str) else "None" if kind in (None, type(None)) else kind.__name__
    return name + (f"[{', '.join(map(shape, typing.get_args(kind)))}]" if typing.get_args(kind) else "")


def is_ours(value):
    return inspect.isfunction(value) and value.__module__.startswith("whichalgo")


def describe(name, thing):
    if isinstance(thing, type):
        bases = [base.__name__ for base in thing.__bases__ if base.__name__[0] != "_"]
        yield f"class {name}({', '.join(bases) or 'object'})"
        for member, value in members(thing).items():
            if member[0] != "_" or (member.endswith("_") and is_ours(value)):
                yield from describe(f"{name}.{member}", value)
    elif isinstance(thing, property):
        yield f"{name}: {shape(inspect.signature(thing.fget).return_annotation)}"
    elif callable(thing):
        yield f"{name}() -> {shape(inspect.signature(thing).return_annotation)}"
        for key, parameter in parameters(thing).items():
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            star = "*" if parameter.kind == parameter.KEYWORD_ONLY else ""
            yield f"    {star}{key}: {shape(parameter.annotation)}{default}"
    elif inspect.isdatadescriptor(thing) or inspect.ismethoddescriptor(thing):
        yield name
    else:
        yield f"{name} = {thing!r}"


def test_the_listing_is_current():
    lines = [line for name in whichalgo.__all__ for line in describe(name, getattr(whichalgo, name))]
    if os.environ.get("WHICHALGO_BLESS") == "1":
        LISTING.write_text("\n".join(lines) + "\n")
    assert LISTING.read_text().splitlines() == lines, "if the change is meant, run with WHICHALGO_BLESS=1"


def test_every_exception_has_the_one_base_class():
    exceptions = [getattr(whichalgo, name) for name in whichalgo.__all__ if name.endswith("Error")]
    assert len(exceptions) > 1 and all(issubclass(exception, whichalgo.Error) for exception in exceptions)
