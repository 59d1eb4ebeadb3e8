"""Contractions and matrix products."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Array, Factor, of_class, shape_of
from ._context import Context, Handle, native_of
from ._errors import ArgumentError, ArgumentTypeError, GradientError
from ._gradients import differentiable

Precision = Literal["strict", "tf32x3", "tf32"]

_contract = _core.Operation("contract")
_gemm = _core.Operation("gemm")
_unequal_gemm = _core.Operation("gemm", "sizes")


def einsum(
    subscripts: str,
    /,
    *operands: Array,
    out: Array | None = None,
    alpha: Factor = 1,
    beta: Factor = 0,
    optimize: object = None,
    context: Context | None = None,
) -> Array:
    """`numpy.einsum` of one to eight real or complex arrays. The result is `alpha * sum + beta * out`.

    `optimize` has no effect, since the cheapest order is always considered.

    >>> matrices, vectors = np.ones((2, 3, 4)), np.ones((2, 4))
    >>> warpnest.einsum("eij,ej->ei", matrices, vectors, context=host)
    array([[4., 4., 4.],
           [4., 4., 4.]])
    """
    result: Array
    try:
        result = _contract(
            context, (operands, out), (), (alpha, beta), (), of_class("einsum", "subscripts", subscripts, str)
        )
    except GradientError as refusal:
        result = differentiable(refusal, "einsum", context, out, alpha, beta)(subscripts, *operands)
    return result


def matmul(
    a: Array,
    b: Array,
    /,
    out: Array | None = None,
    *,
    precision: Precision = "strict",
    alpha: Factor = 1,
    beta: Factor = 0,
    context: Context | None = None,
) -> Array:
    """`numpy.matmul`, with its broadcasting and its rules for vectors. The result is `alpha * a @ b + beta * out`.

    `precision` lets float32 products of rank 2 and 3 use TF32 tensor cores.

    >>> warpnest.matmul(np.ones((5, 1, 2, 3)), np.ones((4, 3, 6)), context=host).shape
    (5, 4, 2, 6)
    """
    left, right = shape_of("matmul", "a", a), shape_of("matmul", "b", b)
    result: Array
    try:
        if 2 <= len(left) <= 3 and 2 <= len(right) <= 3:
            result = _gemm(context, (a, b, out), (precision,), (alpha, beta))
        elif precision not in get_args(Precision):
            raise ArgumentError(f"matmul: the precision is {precision!r}, but must be one of strict, tf32x3, tf32")
        else:
            result = _contract(context, ((a, b), out), (), (alpha, beta), (), matmul_subscripts(left, right))
    except GradientError as refusal:
        result = differentiable(refusal, "matmul", context, out, alpha, beta)(a, b, precision=precision)
    return result


def matmul_subscripts(a: Sequence[int], b: Sequence[int]) -> str:
    """For arrays of these shapes. It checks the summed axis, which a contraction would broadcast."""
    if not a or not b:
        raise ArgumentError(f"matmul: {'b' if a else 'a'} has rank 0, but must be a vector, a matrix or a batch")
    rows = b[-2] if len(b) > 1 else b[0]
    if rows != a[-1]:
        raise ArgumentError(f"matmul: b has {rows} rows, but a has {a[-1]} columns (a is {tuple(a)}, b is {tuple(b)})")
    i, k = "i" if len(a) > 1 else "", "k" if len(b) > 1 else ""
    return f"...{i}j,...j{k}->...{i}{k}"


class UnequalBatch(Handle):
    """The sizes and places of a batch of products whose sizes differ, for `matmul_unequal`.

    Each argument is an integer, or a host array with one for each product. C (m x n) gains op(A) (m x k) times
    op(B) (k x n). The matrices are column-major, as in BLAS, and start at their offsets in three flat arrays. For
    row-major ones, exchange a with b and m with n. A leading dimension defaults to the matrix's stored rows. `trans`
    has the letter n, t or c for A and for B. Products that name the same C are summed into it, in their order.
    """

    def __init__(
        self,
        m: ArrayLike,
        n: ArrayLike,
        k: ArrayLike,
        *,
        a_offsets: ArrayLike,
        b_offsets: ArrayLike,
        c_offsets: ArrayLike,
        lda: ArrayLike | None = None,
        ldb: ArrayLike | None = None,
        ldc: ArrayLike | None = None,
        trans: str = "nn",
        context: Context | None = None,
    ) -> None:
        super().__init__()
        letters = trans.lower()
        if len(letters) != 2 or not set(letters) <= set("ntc"):
            raise ArgumentError(f"gemm: trans is {trans!r}, but must be two of the letters n, t and c")
        columns = {
            "m": m,
            "n": n,
            "k": k,
            "a_offsets": a_offsets,
            "lda": (m if letters[0] == "n" else k) if lda is None else lda,
            "b_offsets": b_offsets,
            "ldb": (k if letters[1] == "n" else n) if ldb is None else ldb,
            "c_offsets": c_offsets,
            "ldc": m if ldc is None else ldc,
        }
        self._native = _core.Constant.unequal_batch(
            native_of("gemm", context), _table_of(columns), letters[0], letters[1]
        )


def _table_of(columns: dict[str, ArrayLike]) -> object:
    arrays = {name: numpy.asarray(column) for name, column in columns.items()}
    count = next((len(array) for array in arrays.values() if array.ndim == 1), 1)
    for name, array in arrays.items():
        if array.size > 0 and array.dtype.kind not in "iu":
            raise ArgumentTypeError(f"gemm: {name} is {array.dtype}, but must be integers")
        if array.shape not in ((), (count,)):
            raise ArgumentError(f"gemm: {name} has the shape {array.shape}, but there are {count} products")
    # One transposing copy is faster than filling each column of a table that outgrows the cache.
    return numpy.array([numpy.broadcast_to(array, count) for array in arrays.values()], numpy.int64).T.copy()


def matmul_unequal(
    batch: UnequalBatch,
    a: Array,
    b: Array,
    /,
    out: Array,
    *,
    alpha: Factor = 1,
    beta: Factor = 0,
    context: Context | None = None,
) -> Array:
    """`C = alpha * (the sum of its products) + beta * C` for each C of a batch. The rest of `out` is untouched.

    >>> batch = warpnest.UnequalBatch(1, 1, [2, 3], a_offsets=[0, 2], b_offsets=0, c_offsets=[0, 1], context=host)
    >>> warpnest.matmul_unequal(batch, np.arange(5.0), np.ones(3), np.zeros(2), context=host)
    array([1., 9.])
    """
    result: Array = _unequal_gemm(
        context, (a, b, out), (), (alpha, beta), (of_class("gemm", "batch", batch, UnequalBatch)._native,)
    )
    return result
