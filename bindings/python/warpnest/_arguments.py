"""The types of arguments, and the checks that several functions share."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, SupportsIndex, TypeAlias, TypeVar

from . import _core
from ._errors import ArgumentError, ArgumentTypeError


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


class Ratio(NamedTuple):
    """The scalar `factor * numerator / denominator`, whose two arrays of one element are read when the work runs."""

    numerator: SupportsDLPack
    denominator: SupportsDLPack
    factor: float = 1.0


Array = TypeVar("Array", bound=SupportsDLPack)
Factor: TypeAlias = complex | SupportsDLPack | Ratio
_Class = TypeVar("_Class")


def shape_of(title: str, name: str, array: Any) -> Sequence[int]:
    shape: Sequence[int] | None = getattr(array, "shape", None)
    return _core.shape_of(title, name, array) if shape is None else shape


def axis_number(title: str, axis: SupportsIndex, rank: int) -> int:
    """Counts from 0, where a negative axis counts from the end."""
    number = operator.index(axis)
    if not -rank <= number < rank:
        raise ArgumentError(f"{title}: there is no axis {number} in x, which has rank {rank}")
    return number % rank


def of_class(title: str, name: str, given: object, wanted: type[_Class]) -> _Class:
    if not isinstance(given, wanted):
        raise ArgumentTypeError(f"{title}: {name} is of type {type(given).__name__}, but must be a {wanted.__name__}")
    return given


def triple(title: str, name: str, given: Sequence[_Class]) -> Sequence[_Class]:
    if len(given) != 3:
        raise ArgumentError(f"{title}: {name} has length {len(given)}, but must have a value for each of three axes")
    return given
