"""`einsum`, `matmul` and `field_sum` as PyTorch operators, with derivatives of any order and no graph breaks.

The plain functions of warpnest use these for tensors that require a gradient. Call these under `torch.compile`, and
make any context or tables outside the compiled function.
"""

import string
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from . import _core, _field, _products
from ._arguments import of_class
from ._context import Context, by_number
from ._errors import ArgumentError, ArgumentTypeError, Error
from ._field import FieldTables
from ._libraries import refuse_transforms

__all__ = ["einsum", "field_sum", "matmul"]


def einsum(subscripts: str, /, *operands: torch.Tensor, context: Context | None = None) -> torch.Tensor:
    """As `warpnest.einsum`.

    >>> x = torch.tensor([1.0, 2.0], requires_grad=True)
    >>> warpnest.torch.einsum("i,i->", x, x, context=host).backward()
    >>> x.grad
    tensor([2., 4.])
    """
    _check_tensors("einsum", operands)
    return torch.ops.warpnest.einsum(subscripts, list(operands), 0, _number_of(context))


def matmul(
    a: torch.Tensor, b: torch.Tensor, /, *, precision: _products.Precision = "strict", context: Context | None = None
) -> torch.Tensor:
    """As `warpnest.matmul`. Its derivatives are in strict precision.

    >>> a = torch.ones(2, 3, requires_grad=True)
    >>> warpnest.torch.matmul(a, torch.ones(3, 4), context=host).sum().backward()
    >>> a.grad[0]
    tensor([4., 4., 4.])
    """
    _check_tensors("matmul", (a, b))
    return torch.ops.warpnest.matmul(a, b, precision, _number_of(context))


def field_sum(
    tables: FieldTables,
    m: torch.Tensor | Sequence[torch.Tensor],
    /,
    *,
    scale: torch.Tensor | None = None,
    context: Context | None = None,
) -> torch.Tensor:
    """As `warpnest.field_sum`, with derivatives for `m` and `scale`. The tables are constants.

    >>> neighbours = warpnest.FieldTables([torch.tensor([[0.0, 1.0, 0.0]])], context=host)
    >>> m = torch.ones(1, 3, requires_grad=True)
    >>> warpnest.torch.field_sum(neighbours, m, context=host).sum().backward()
    >>> m.grad
    tensor([[1., 2., 1.]])
    """
    of_class("field", "tables", tables, FieldTables)
    if isinstance(m, list | tuple):
        _check_tensors("field_sum", m)
        m = m[0] if tables._is_scalar and len(m) == 1 else torch.stack(list(m))
    _check_tensors("field_sum", [m] if scale is None else [m, scale])
    return torch.ops.warpnest.field_sum(m, scale, tables._number, False, _number_of(context))


def _scaled(function: Any, alpha: Any, *arguments: Any, **options: Any) -> torch.Tensor:
    """`alpha` times a function's result, by the rules of the plain functions."""
    if isinstance(alpha, torch.Tensor) and alpha.numel() != 1:
        raise ArgumentError(f"{function.__name__}: alpha has {alpha.numel()} elements, but must have one")
    factor = (
        alpha.reshape(()) if isinstance(alpha, torch.Tensor) else complex(alpha) if alpha.imag else float(alpha.real)
    )
    types = {each.dtype for each in arguments if isinstance(each, torch.Tensor)}
    is_narrow = types in ({torch.float16}, {torch.bfloat16})  # Then the result is rounded only after it is scaled.
    result = function(
        *(each.float() if is_narrow and isinstance(each, torch.Tensor) else each for each in arguments), **options
    )
    product = result * factor
    if product.is_complex() != result.is_complex():
        raise ArgumentError(f"{function.__name__}: alpha is complex, but the arrays are real")
    return product.to(types.pop() if is_narrow else result.dtype)


def _check_tensors(title: str, tensors: Sequence[Any]) -> None:
    for place, tensor in enumerate(tensors):
        if not isinstance(tensor, torch.Tensor):
            raise ArgumentTypeError(
                f"{title}: operand {place} is of type {type(tensor).__name__}, but must be a tensor"
            )
        refuse_transforms(torch._C, forward_ad, tensor)


def _number_of(context: Context | None) -> int:
    return 0 if context is None else of_class("warpnest.torch", "context", context, Context)._number


def _object_of(number: int) -> Any:
    if number != 0 and number not in by_number:
        raise Error("a context or a set of tables was deleted while a compiled graph still needed it")
    return by_number.get(number)


def _keep_alive(ctx: Any, *numbers: Any) -> None:
    ctx.kept = [by_number.get(number) for number in numbers if isinstance(number, int)]


def _terms(subscripts: str, operands: Sequence[torch.Tensor]) -> list[str]:
    """The output's term and then each input's, with a letter for each axis."""
    terms = _core.indices_by_axis(subscripts, [operand.dim() for operand in operands])
    codes = sorted(set("".join(terms)) - set(string.ascii_letters))
    free = [letter for letter in string.ascii_letters if letter not in subscripts]
    if len(codes) > len(free):
        raise Error(f"einsum: with its ellipsis, {subscripts!r} has more than 52 indices")
    letters = {ord(code): letter for code, letter in zip(codes, free, strict=False)}
    return [term.translate(letters) for term in terms]


def _extents(terms: Sequence[str], tensors: Sequence[torch.Tensor]) -> dict[str, Any]:
    """Of each index, after broadcasting."""
    extents: dict[str, Any] = {}
    for term, tensor in zip(terms, tensors, strict=True):
        for letter, extent in zip(term, tensor.shape, strict=True):
            if letter not in extents or extents[letter] == 1:
                extents[letter] = extent
    return extents


def _run_einsum(subscripts: str, operands: Sequence[torch.Tensor], conjugated: int, context: int) -> torch.Tensor:
    """`conjugated` has a bit for each operand, since PyTorch would copy a conjugate view on its way here."""
    views = [operand.conj() if conjugated >> place & 1 else operand for place, operand in enumerate(operands)]
    return _products.einsum(subscripts, *views, context=_object_of(context))


def _einsum_result(subscripts: str, operands: Sequence[torch.Tensor], *_others: object) -> torch.Tensor:
    output, *inputs = _terms(subscripts, operands)
    extents = _extents(inputs, operands)
    return operands[0].new_empty([extents[letter] for letter in output])


def _einsum_gradient(
    subscripts: str, operands: Sequence[torch.Tensor], conjugated: int, context: int, place: int, grad: torch.Tensor
) -> torch.Tensor:
    """For one operand: the contraction of `grad` with the conjugates of the others, spread over the operand's axes."""
    output, *terms = _terms(subscripts, operands)
    target, shape = terms[place], operands[place].shape
    tensors = [*operands[:place], grad, *operands[place + 1 :]]
    terms[place] = output
    # The gradient of a conjugated operand is the conjugate of this product.
    flips = conjugated if conjugated >> place & 1 else ~conjugated & ~(1 << place) & ((1 << len(terms)) - 1)

    # An index that the operand broadcasts is summed, and one that only the operand has is filled in afterwards.
    extents = _extents(terms, tensors)
    axes = [
        axis
        for axis, letter in enumerate(target)
        if target.index(letter) == axis and letter in extents and shape[axis] != 1
    ]
    kept = "".join(target[axis] for axis in axes)
    result = torch.ops.warpnest.einsum(f"{','.join(terms)}->{kept}", tensors, flips, context)
    result = result.reshape([extents[letter] if axis in axes else 1 for axis, letter in enumerate(target)])

    def positions(axis: int) -> torch.Tensor:
        return torch.arange(shape[axis], device=grad.device).reshape([shape[axis]] + [1] * (len(shape) - 1 - axis))

    for axis, letter in enumerate(target):
        if target.index(letter) != axis:  # A repeated index reads only the diagonal.
            result = torch.where(positions(axis) == positions(target.index(letter)), result, 0)
    return result.expand(shape)


def _save_einsum(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.subscripts, operands, ctx.conjugated, ctx.context = inputs
    ctx.save_for_backward(*operands)
    _keep_alive(ctx, ctx.context)


def _einsum_gradients(ctx: Any, needed: Sequence[bool], grad: torch.Tensor) -> list[torch.Tensor | None]:
    operands = ctx.saved_tensors
    return [
        _einsum_gradient(ctx.subscripts, operands, ctx.conjugated, ctx.context, place, grad) if is_needed else None
        for place, is_needed in enumerate(needed)
    ]


def _einsum_backward(ctx: Any, grad: torch.Tensor) -> tuple[object, ...]:
    return None, _einsum_gradients(ctx, ctx.needs_input_grad[1], grad), None, None


def _run_matmul(a: torch.Tensor, b: torch.Tensor, precision: _products.Precision, context: int) -> torch.Tensor:
    return _products.matmul(a, b, precision=precision, context=_object_of(context))


def _matmul_result(a: torch.Tensor, b: torch.Tensor, *_others: object) -> torch.Tensor:
    return _einsum_result(_products.matmul_subscripts(a.shape, b.shape), [a, b])


def _save_matmul(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    a, b, _, context = inputs
    _save_einsum(ctx, (_products.matmul_subscripts(a.shape, b.shape), [a, b], 0, context), output)


def _matmul_backward(ctx: Any, grad: torch.Tensor) -> tuple[object, ...]:
    return *_einsum_gradients(ctx, ctx.needs_input_grad[:2], grad), None, None


def _run_field_sum(
    m: torch.Tensor, scale: torch.Tensor | None, tables: int, transposed: bool, context: int
) -> torch.Tensor:
    weights = _object_of(tables)
    return _field.field_sum(weights.transposed if transposed else weights, m, scale=scale, context=_object_of(context))


def _field_sum_result(m: torch.Tensor, *_others: object) -> torch.Tensor:
    return m.new_empty(m.shape)


def _save_field_sum(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    m, scale, ctx.tables, ctx.transposed, ctx.context = inputs
    ctx.save_for_backward(m if scale is not None and scale.requires_grad else None, scale)
    _keep_alive(ctx, ctx.tables, ctx.context)


def _field_sum_backward(ctx: Any, grad: torch.Tensor) -> tuple[object, ...]:
    m, scale = ctx.saved_tensors
    at_sources = torch.ops.warpnest.field_sum(grad, None, ctx.tables, not ctx.transposed, ctx.context)
    of_scale = None if m is None else (at_sources * m).sum_to_size(scale.shape)
    return at_sources if scale is None else at_sources * scale, of_scale, None, None, None


def _register(name: str, arguments: str, run: Any, result: Any, save: Any, backward: Any) -> None:
    schema = f"({arguments}, SymInt context) -> Tensor"
    operator = torch.library.custom_op(f"warpnest::{name}", run, mutates_args=(), schema=schema)
    operator.register_fake(result)
    operator.register_autograd(backward, setup_context=save)


_register(
    "einsum",
    "str subscripts, Tensor[] operands, int conjugated",
    _run_einsum,
    _einsum_result,
    _save_einsum,
    _einsum_backward,
)
_register("matmul", "Tensor a, Tensor b, str precision", _run_matmul, _matmul_result, _save_matmul, _matmul_backward)
_register(
    "field_sum",
    "Tensor m, Tensor? scale, SymInt tables, bool transposed",
    _run_field_sum,
    _field_sum_result,
    _save_field_sum,
    _field_sum_backward,
)
