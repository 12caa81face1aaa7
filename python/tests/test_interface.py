"""The public interface: that it covers the command line, and that it changes only on purpose."""

import inspect
import os
import re
import typing

from conftest import ROOT, run_command

import whichalgo

LISTING = ROOT / "schema/python-api.txt"


def parameters(function):
    """Each parameter by name, with the keywords that `**options` stands for."""
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind == parameter.VAR_KEYWORD:
            (options,) = typing.get_args(parameter.annotation)
            for keyword, kind in sorted(typing.get_type_hints(options).items()):
                found[keyword] = inspect.Parameter(keyword, parameter.KEYWORD_ONLY, annotation=kind)
        elif name != "self":
            found[name] = parameter
    return found


def test_every_command_and_flag_has_its_method_and_keyword():
    listed = run_command("--help").stdout.split("Commands:")[1].split("\n\n")[0]
    commands = set(re.findall(r"^  (\w+)", listed, re.MULTILINE)) - {"help", "completions"}
    assert commands == {name for name in vars(whichalgo.Database) if name[0] != "_"} - {"close"}
    for command in sorted(commands):
        flags = re.findall(r"^  (?:-\w, |    )--([\w-]+)", run_command(command, "-h").stdout, re.MULTILINE)
        keywords = set(parameters(getattr(whichalgo.Database, command))) - {"X", "y", "name", "n", "other"}
        assert keywords == {flag.replace("-", "_") for flag in flags} - {"help", "store", "format"}, command


def shape(kind):
    """A type's alternatives, in words that every release of Python agrees on."""
    if typing.get_origin(kind) is typing.Literal:
        return " | ".join(map(repr, typing.get_args(kind)))
    if getattr(typing.get_origin(kind), "__name__", "") in ("Union", "UnionType"):
        return " | ".join(map(shape, typing.get_args(kind)))
    name = kind if isinstance(kind, str) else "None" if kind in (None, type(None)) else kind.__name__
    return name + (f"[{', '.join(map(shape, typing.get_args(kind)))}]" if typing.get_args(kind) else "")


def describe(name, thing):
    if isinstance(thing, type):
        yield f"class {name}({', '.join(base.__name__ for base in thing.__bases__)})"
        for member, value in sorted(vars(thing).items()):
            if member[0] != "_" or (member.endswith("_") and inspect.isfunction(value)):
                yield from describe(f"{name}.{member}", value)
    elif isinstance(thing, property):
        yield f"{name}: {shape(inspect.signature(thing.fget).return_annotation)}"
    elif callable(thing):
        yield f"{name}() -> {shape(inspect.signature(thing).return_annotation)}"
        for key, parameter in parameters(thing).items():
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            star = "*" if parameter.kind == parameter.KEYWORD_ONLY else ""
            yield f"    {star}{key}: {shape(parameter.annotation)}{default}"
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
