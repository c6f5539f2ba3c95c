"""Nested bundles of arrays as the flat, named arrays that a file holds, and back."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_type_hints

from goaltext.arrays import Array

T = TypeVar("T")


def flatten(bundle: object, prefix: str = "") -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, kind in _parts(type(bundle)).items():
        part = getattr(bundle, name)
        arrays |= {prefix + name: part} if kind == Array else flatten(part, f"{prefix}{name}.")
    return arrays


def assemble(bundle: type[T], arrays: Mapping[str, Array], prefix: str = "") -> T:
    parts = {
        name: arrays[prefix + name] if kind == Array else assemble(kind, arrays, f"{prefix}{name}.")
        for name, kind in _parts(bundle).items()
    }
    return bundle(**parts)


def _parts(bundle: type[Any]) -> dict[str, Any]:
    parameters = get_type_hints(bundle.__init__)
    return {name: kind for name, kind in parameters.items() if name != "return"}
