"""Factorisations, solves and eigenproblems for batches of small matrices, with the names of numpy.linalg.

A matrix that is singular, not positive definite or not finite raises nothing, since that would wait for the GPU. Its
results are NaN. `status` is an int32 array with the shape of the batch, which gets LAPACK's `info` for each matrix, or
-1 for one that is not finite.
"""

from collections.abc import Sequence
from typing import Any, Generic, Literal, NamedTuple

from . import _core
from ._arguments import Array, SupportsDLPack, shape_of
from ._context import Context
from ._errors import ArgumentError

__all__ = [
    "EighResult",
    "SlogdetResult",
    "cholesky",
    "cholesky_solve",
    "det",
    "eigh",
    "eigvalsh",
    "inv",
    "lu_factor",
    "lu_solve",
    "slogdet",
    "solve",
    "solve_spd",
]

_SOLVES = ("solve", "solve_spd", "lu_solve", "cholesky_solve")
_OPERATIONS = {
    name: _core.Operation("linalg", name)
    for name in (*_SOLVES, "lu", "cholesky", "inverse", "det", "slogdet", "eigh", "eigvalsh")
}


class EighResult(NamedTuple, Generic[Array]):
    """What `eigh` returns: the eigenvalues in ascending order, and the eigenvectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class SlogdetResult(NamedTuple, Generic[Array]):
    """What `slogdet` returns. The determinant is `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


def _call(
    name: str, inputs: tuple[object, ...], outputs: Sequence[object], status: object, upper: bool, context: object
) -> Any:
    # As in NumPy 2, b is a vector only if it has one axis.
    axes_of_b = (1 if len(shape_of(name, "b", inputs[-1])) == 1 else 2) if name in _SOLVES else None
    return _OPERATIONS[name](context, (*inputs, *outputs, status), ("upper" if upper else "lower", axes_of_b))


def _pair(name: str, out: Sequence[object] | None) -> Sequence[object]:
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise ArgumentError(f"{name}: out must be a tuple of two arrays")
    return out or (None, None)


def _is_upper(name: str, letter: str) -> bool:
    if letter not in ("L", "U", "l", "u"):
        raise ArgumentError(f"{name}: UPLO is {letter!r}, but must be 'L' or 'U'")
    return letter in "Uu"


def solve(
    a: Array,
    b: Array,
    /,
    *,
    status: SupportsDLPack | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The x of `a @ x = b`, by LU with row pivots. `b` is one vector, or matrices of right-hand sides.

    >>> warpnest.linalg.solve(np.array([[0.0, 1.0], [2.0, 0.0]]), np.array([3.0, 4.0]), context=host)
    array([2., 3.])
    """
    result: Array = _call(
        "solve",
        (
            a,
            b,
        ),
        (out,),
        status,
        False,
        context,
    )
    return result


def solve_spd(
    a: Array,
    b: Array,
    /,
    *,
    upper: bool = False,
    status: SupportsDLPack | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """As `solve`, for positive definite matrices, of which it reads one triangle.

    >>> warpnest.linalg.solve_spd(np.array([[4.0, np.nan], [2.0, 2.0]]), np.array([6.0, 4.0]), context=host)
    array([1., 1.])
    """
    result: Array = _call(
        "solve_spd",
        (
            a,
            b,
        ),
        (out,),
        status,
        upper,
        context,
    )
    return result


def inv(
    a: Array, /, *, status: SupportsDLPack | None = None, out: Array | None = None, context: Context | None = None
) -> Array:
    """The inverses.

    >>> status = np.empty(2, np.int32)
    >>> warpnest.linalg.inv(np.array([[[4.0]], [[0.0]]]), status=status, context=host).ravel(), status
    (array([0.25,  nan]), array([0, 1], dtype=int32))
    """
    result: Array = _call("inverse", (a,), (out,), status, False, context)
    return result


def cholesky(
    a: Array,
    /,
    *,
    upper: bool = False,
    status: SupportsDLPack | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The L of `a = L @ L.conj().T` from the lower triangle, or its conjugate transpose from the upper one.

    >>> warpnest.linalg.cholesky(np.array([[4.0, 2.0], [2.0, 10.0]]), context=host)
    array([[2., 0.],
           [1., 3.]])
    """
    result: Array = _call("cholesky", (a,), (out,), status, upper, context)
    return result


def cholesky_solve(
    factor: Array,
    b: Array,
    /,
    *,
    upper: bool = False,
    status: SupportsDLPack | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """As `solve`, with the result of `cholesky`.

    >>> warpnest.linalg.cholesky_solve(2 * np.eye(2), np.array([4.0, 8.0]), context=host)
    array([1., 2.])
    """
    result: Array = _call(
        "cholesky_solve",
        (
            factor,
            b,
        ),
        (out,),
        status,
        upper,
        context,
    )
    return result


def lu_factor(
    a: Array,
    /,
    *,
    status: SupportsDLPack | None = None,
    out: Sequence[Any] | None = None,
    context: Context | None = None,
) -> tuple[Array, Any]:
    """L and U in one matrix, and int32 pivots that count from 1, as in LAPACK and PyTorch but not SciPy.

    >>> warpnest.linalg.lu_factor(np.array([[1.0, 3.0], [2.0, 4.0]]), context=host)[1]
    array([2, 2], dtype=int32)
    """
    result: tuple[Array, Any] = _call("lu", (a,), _pair("lu_factor", out), status, False, context)
    return result


def lu_solve(
    factors: Array,
    pivots: Any,
    b: Array,
    /,
    *,
    status: SupportsDLPack | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """As `solve`, with the results of `lu_factor`.

    >>> factors, pivots = warpnest.linalg.lu_factor(np.array([[1.0, 3.0], [2.0, 4.0]]), context=host)
    >>> warpnest.linalg.lu_solve(factors, pivots, np.array([4.0, 6.0]), context=host)
    array([1., 1.])
    """
    result: Array = _call(
        "lu_solve",
        (
            factors,
            pivots,
            b,
        ),
        (out,),
        status,
        False,
        context,
    )
    return result


def det(
    a: Array, /, *, status: SupportsDLPack | None = None, out: Array | None = None, context: Context | None = None
) -> Array:
    """The determinants. The product of the pivots overflows or underflows only if the result does.

    >>> warpnest.linalg.det(np.array([[1.0, 3.0], [2.0, 4.0]]), context=host)
    array(-2.)
    """
    result: Array = _call("det", (a,), (out,), status, False, context)
    return result


def slogdet(
    a: Array,
    /,
    *,
    status: SupportsDLPack | None = None,
    out: Sequence[Any] | None = None,
    context: Context | None = None,
) -> SlogdetResult[Array]:
    """The signs of the determinants, and the natural logarithms of their absolute values.

    >>> warpnest.linalg.slogdet(-np.eye(3), context=host)
    SlogdetResult(sign=array(-1.), logabsdet=array(0.))
    """
    results = _call("slogdet", (a,), _pair("slogdet", out), status, False, context)
    named: SlogdetResult[Array] = results and SlogdetResult(*results)  # Planning gives None.
    return named


def eigh(
    a: Array,
    /,
    UPLO: Literal["L", "U"] = "L",
    *,
    status: SupportsDLPack | None = None,
    out: Sequence[Any] | None = None,
    context: Context | None = None,
) -> EighResult[Array]:
    """The ascending eigenvalues of real symmetric matrices, and orthonormal eigenvectors as columns.

    >>> warpnest.linalg.eigh(np.diag([5.0, 3.0]), context=host).eigenvectors
    array([[0., 1.],
           [1., 0.]])
    """
    results = _call("eigh", (a,), _pair("eigh", out), status, _is_upper("eigh", UPLO), context)
    named: EighResult[Array] = results and EighResult(*results)  # Planning gives None.
    return named


def eigvalsh(
    a: Array,
    /,
    UPLO: Literal["L", "U"] = "L",
    *,
    status: SupportsDLPack | None = None,
    out: Array | None = None,
    context: Context | None = None,
) -> Array:
    """The eigenvalues alone.

    >>> warpnest.linalg.eigvalsh(np.array([[2.0, 1.0], [1.0, 2.0]]), context=host)
    array([1., 3.])
    """
    result: Array = _call("eigvalsh", (a,), (out,), status, _is_upper("eigvalsh", UPLO), context)
    return result
