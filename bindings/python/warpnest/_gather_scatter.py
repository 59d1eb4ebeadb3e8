"""Gather-scatter over the points that elements share."""

import operator
from collections.abc import Sequence
from typing import Literal, TypeAlias, TypeVar

import numpy
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Array, SupportsDLPack, of_class
from ._context import Context, Handle, native_of
from ._errors import ArgumentError, ArgumentTypeError

_gather_scatter = _core.Operation("gather_scatter")
_pack = _core.Operation("gather_scatter", "pack")
_unpack = _core.Operation("gather_scatter", "unpack")

Combine: TypeAlias = Literal["sum", "min", "max"]
Fields = TypeVar("Fields", bound=SupportsDLPack | Sequence[SupportsDLPack])


class GlobalNumbering(Handle):
    """Says which local points are copies of each other, for `gather_scatter`. Its arguments are host arrays.

    `numbers` has gslib's global number for each point of a field, and 0 takes no part. `masked` lists the points that
    become 0 by their flat indices, or has a bool for each point. Slot s of a message is the point `shared_numbers[s]`,
    which the rank `shared_ranks[s]` has too. `rank` is the caller's own.
    """

    def __init__(
        self,
        numbers: ArrayLike,
        *,
        masked: ArrayLike = (),
        shared_numbers: ArrayLike = (),
        shared_ranks: ArrayLike = (),
        rank: int = 0,
        context: Context | None = None,
    ) -> None:
        super().__init__()
        numbers, masked = numpy.asarray(numbers), numpy.asarray(masked)
        if masked.dtype == bool:
            if masked.shape != numbers.shape:
                raise ArgumentError(f"gather_scatter: masked has the shape {masked.shape}, but numbers {numbers.shape}")
            masked = numpy.flatnonzero(masked)
        self._native = _core.Constant.global_numbering(
            native_of("gather_scatter", context),
            _integers("numbers", numbers),
            _integers("masked", masked),
            _integers("shared_numbers", shared_numbers),
            _integers("shared_ranks", shared_ranks),
            operator.index(rank),
        )


def _integers(name: str, given: ArrayLike) -> object:
    array = numpy.asarray(given)
    if array.size > 0 and array.dtype.kind not in "iu":
        raise ArgumentTypeError(f"gather_scatter: {name} is {array.dtype}, but must be integers")
    return array.astype(numpy.int64, copy=False).ravel()


def _listed(u: object) -> tuple[object, ...]:
    return tuple(u) if isinstance(u, list | tuple) else (u,)


def _constant(title: str, numbering: GlobalNumbering) -> tuple[_core.Constant]:
    return (of_class(title, "numbering", numbering, GlobalNumbering)._native,)


def gather_scatter(
    numbering: GlobalNumbering, u: Fields, /, *, combine: Combine = "sum", context: Context | None = None
) -> Fields:
    """Gives every copy of a point the combination of its copies, in place. `u` is a field or a list of them.

    >>> mesh = warpnest.GlobalNumbering([[1, 2], [2, 3]], context=host)
    >>> warpnest.gather_scatter(mesh, np.ones((2, 2)), context=host)
    array([[1., 2.],
           [2., 1.]])
    """
    _gather_scatter(context, (_listed(u),), (combine,), (), _constant("gather_scatter", numbering))
    return u


def pack_shared(
    numbering: GlobalNumbering,
    u: Array | Sequence[Array],
    /,
    out: Array | None = None,
    *,
    combine: Combine = "sum",
    context: Context | None = None,
) -> Array:
    """The message for other ranks, as (slot, field). It comes before `gather_scatter`.

    >>> mesh = warpnest.GlobalNumbering([1, 2, 2], shared_numbers=[2], shared_ranks=[1], context=host)
    >>> warpnest.pack_shared(mesh, np.ones(3), context=host)
    array([[2.]])
    """
    message: Array = _pack(context, (_listed(u), out), (combine,), (), _constant("pack_shared", numbering))
    return message


def unpack_shared(
    numbering: GlobalNumbering,
    message: SupportsDLPack,
    u: Fields,
    /,
    *,
    combine: Combine = "sum",
    context: Context | None = None,
) -> Fields:
    """Combines what the other ranks packed with the result of `gather_scatter`, in place.

    >>> mesh = warpnest.GlobalNumbering([1, 2, 2], shared_numbers=[2], shared_ranks=[1], context=host)
    >>> warpnest.unpack_shared(mesh, np.array([5.0]), np.array([1.0, 2.0, 2.0]), context=host)
    array([1., 7., 7.])
    """
    _unpack(context, (message, _listed(u)), (combine,), (), _constant("unpack_shared", numbering))
    return u
