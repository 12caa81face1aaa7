"""Spells `**options: Unpack[Group]` out, so that `help()` and editors show every keyword.

Most keywords belong to many functions. `_options` declares and describes each once.
"""

import difflib
import functools
import inspect
import textwrap
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ParamSpec, TypeVar

from . import _options
from ._errors import UnknownKeywordError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
_ON_BY_DEFAULT = {"background"}


class Keyword(typing.NamedTuple):
    name: str
    annotation: Any
    description: str


def with_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Gives a function the signature and the docstring of its keywords, and refuses any other.

    A keyword that is given its default or `None` does not reach the function.
    """
    signature = inspect.signature(function)
    *named, options = signature.parameters.values()
    (group,) = typing.get_args(options.annotation)
    keywords = _keywords_of(group)
    defaults = {it.name: it.name in _ON_BY_DEFAULT if it.annotation is bool else None for it in keywords}
    known = {*defaults, *(parameter.name for parameter in named)}

    @functools.wraps(function)
    def checked(*arguments: Any, **given: Any) -> Returned:
        for name, value in list(given.items()):
            if name not in known:
                raise _unknown(function.__name__, name, known)
            if name in defaults and (value is None or value is defaults[name]):
                del given[name]
        return function(*arguments, **given)

    spelled_out = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=defaults[name], annotation=annotation)
        for name, annotation, _ in keywords
    ]
    vars(checked)["__signature__"] = signature.replace(parameters=[*named, *spelled_out])
    entries = [f"{name}\n{textwrap.indent(description, '    ')}" for name, _, description in keywords]
    checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Parameters", "----------", *entries])
    return checked


@functools.cache
def types_of(name: str) -> set[type]:
    """The types that a keyword of this name takes in any function; `dict` stands for a mapping."""
    groups = filter(typing.is_typeddict, vars(_options).values())
    keywords = [keyword for group in groups for keyword in _keywords_of(group) if keyword.name == name]
    return {kind for keyword in keywords for kind in _alternatives(keyword.annotation)}


@functools.cache
def _keywords_of(group: type) -> list[Keyword]:
    return [Keyword(name, *typing.get_args(hint)) for name, hint in sorted(group.__annotations__.items())]


def _alternatives(annotation: Any) -> Iterator[type]:
    origin = typing.get_origin(annotation)
    if origin in (typing.Union, types.UnionType):
        for alternative in typing.get_args(annotation):
            yield from _alternatives(alternative)
    else:
        yield {Mapping: dict, typing.Literal: str}.get(origin, annotation)


def _unknown(function: str, name: str, known: set[str]) -> UnknownKeywordError:
    close = difflib.get_close_matches(name, sorted(known), n=1)
    remedy = f"did you mean {close[0]}=?" if close else "help() lists those that it has"
    return UnknownKeywordError(f"{function}() has no keyword {name}=; {remedy}")
