"""What exceptions and notices share: a kind, fields, and remedies spelled as keywords."""

import json
import re
from collections.abc import Iterable
from typing import Self

_QUOTED = r'"(?:[^"\\]|\\.)*"'


class _Details:
    """The parts of a message that a program can match on."""

    kind: str
    """What it reports, such as "conflict" or "left_out"."""
    _fields: tuple[tuple[str, str], ...] = ()

    @property
    def fields(self) -> dict[str, list[str]]:
        """All that it is about, such as `{"file": ["runs.csv"], "line": ["7"]}`."""
        fields: dict[str, list[str]] = {}
        for name, value in self._fields:
            fields.setdefault(name, []).append(value)
        return fields

    def field(self, name: str) -> str | None:
        """The first "file", "column", "problem" or other thing of this sort that it is about."""
        return next((value for field, value in self._fields if field == name), None)


class Notice(_Details, str):
    """A remark that comes with an answer. It is its own text, and also has a `kind` and `fields`."""

    def __new__(cls, text: str, kind: str = "other", fields: Iterable[tuple[str, str]] = ()) -> Self:
        notice = super().__new__(cls, text)
        notice.kind = kind
        notice._fields = tuple(fields)
        return notice


def spell(command: str | None, setting: str | None, value: str | None) -> str:
    """One of the library's remedies as Python, such as `on_conflict="keep"` or `ingest(results=...)`."""
    if setting == "store":
        opened = f"whichalgo.open({_quoted(value) if value else 'path'})"
        return f"{opened}.{command}()" if command else opened
    keyword = f"{setting}={_literal(setting, value)}" if setting else ""
    if command is None:
        return keyword
    return f"{command}({keyword}{'...' if keyword.endswith('=') else ''})"


def with_pasteable_lines(text: str) -> str:
    """Makes one call's arguments of each line of keywords that a refusal offers."""
    return re.sub(r"(?m)(?<=:\n    ).+$", lambda line: _arguments(line[0]), text)


def _arguments(line: str) -> str:
    values: dict[str, list[str]] = {}
    for keyword, value in re.findall(rf"(\w+)=(\{{{_QUOTED}: {_QUOTED}\}}|{_QUOTED}|\w+)", line):
        values.setdefault(keyword, []).append(value)
    return ", ".join(f"{keyword}={_joined(own)}" for keyword, own in values.items()) or line


def _joined(values: list[str]) -> str:
    """Several pairs become a list of KEY=VALUE, since a dictionary could not repeat a role."""
    if len(values) == 1:
        return values[0]
    pairs = [f"{key}={item}" for value in values for key, item in json.loads(value).items()]
    return json.dumps(pairs, ensure_ascii=False)


def _literal(setting: str, value: str | None) -> str:
    # This module loads with the `whichalgo` program, which has no use for the keywords.
    from ._signatures import types_of

    types = types_of(setting)
    if value is None:
        return "True" if bool in types else ""
    if dict in types and setting != "where" and "=" in value:
        key, _, item = value.partition("=")
        return f"{{{_quoted(key)}: {_quoted(item)}}}"
    is_number = re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", value)
    is_placeholder = value.isupper() and str not in types
    return value if types & {int, float} and (is_number or is_placeholder) else _quoted(value)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
