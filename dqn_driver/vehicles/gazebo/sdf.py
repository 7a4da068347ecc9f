"""Writing SDF from templates, with every value escaped."""

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.sax.saxutils import escape


def element(template: str, **values: str | float | Iterable[float]) -> ElementTree.Element:
    return ElementTree.fromstring(template.format(**{k: _text(v) for k, v in values.items()}))


def _text(value: str | float | Iterable[float]) -> str:
    if isinstance(value, str):
        return escape(value, {'"': "&quot;"})
    return " ".join(map(str, value)) if isinstance(value, Iterable) else str(value)
