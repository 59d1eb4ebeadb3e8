"""3x3 convolutions."""

from typing import Literal

from . import _core
from ._arguments import Array, Factor, SupportsDLPack
from ._context import Context, Handle, native_of
from ._errors import ArgumentTypeError

_conv = _core.Operation("conv")


class ConvFilter(Handle):
    """A copy of a filter, from the host or the GPU, that is transformed only once."""

    def __init__(self, w: SupportsDLPack, *, context: Context | None = None) -> None:
        super().__init__()
        self._native = _core.Constant.conv_filter(native_of("conv", context), w)


def conv(
    x: Array,
    w: Array | ConvFilter,
    /,
    *,
    padding: int = 0,
    method: Literal["f4x4", "f2x2", "direct"] = "f4x4",
    workspace_limit: int | None = None,
    out: Array | None = None,
    alpha: Factor = 1,
    beta: Factor = 0,
    context: Context | None = None,
) -> Array:
    """The 3x3 convolution of neural networks, in float32, with a stride of 1 and a padding of 0 or 1.

    `x` is (n, c, height, width) and `w` is (k, c, 3, 3). `method` is the least accurate one that may run. The batch is
    split so that the workspace stays within `workspace_limit` bytes, which is 1 GiB by default.

    >>> warpnest.conv(np.ones((1, 2, 3, 4), np.float32), np.ones((1, 2, 3, 3), np.float32), context=host)
    array([[[[18., 18.]]]], dtype=float32)
    """
    if w is None:
        raise ArgumentTypeError("conv: w is None, but must be an array or a ConvFilter")
    given, kept = (None, (w._native,)) if isinstance(w, ConvFilter) else (w, ())
    result: Array = _conv(context, (x, given, out), (padding, None, method, workspace_limit), (alpha, beta), kept)
    return result
