"""What warpnest needs from each array library: its arrays' memory, its allocator and its current stream.

No library is imported here. One is looked at only once an array of its own has come.
"""

import contextlib
import numbers
import sys
from collections.abc import Iterator
from typing import Any

import numpy

from . import _core
from ._errors import ArgumentError, ArgumentTypeError, GradientError, OutOfMemoryError

# In the order of the C++ `dtype`. The last is for workspaces.
TYPE_NAMES = ("float32", "float64", "int32", "int64", "complex64", "complex128", "float16", "bfloat16", "uint8")
DLPACK_VERSION = (1, 0)
NO_ORDERING = -1  # As the stream of `__dlpack__`.
GPU_KINDS = (2, 13)  # DLPack's kDLCUDA and kDLCUDAManaged.


class Library:
    """A library that works on the host, or that lets us use its current stream."""

    has_streams = True
    # Whether memory that is freed during a stream capture stays reserved for the graph.
    lends_in_capture = False

    def __init__(self, module: Any) -> None:
        self.module = module
        self.name: str = module.__name__

    def export(self, array: Any) -> object:
        """A DLPack capsule, or a tuple of that, whether it is conjugated, and whether its library must see the call."""
        return array.__dlpack__(max_version=DLPACK_VERSION)

    def export_new(self, array: Any) -> object:
        """The capsule of an array from `empty`."""
        return self.export(array)

    def empty(self, like: Any, shape: tuple[int, ...], type_number: int) -> object:
        """A row-major array on the device of `like`."""
        return self.module.empty(shape, TYPE_NAMES[type_number])

    def stream(self, device: int) -> int:
        raise NotImplementedError

    def is_writable(self, array: Any) -> bool:
        """Beyond what the capsule says."""
        return True

    def after_write(self, array: Any) -> None:
        """Called once work that writes to one of the caller's own arrays is enqueued."""

    def summable(self, array: Any) -> Any:
        """The array in the type that the library's own `sum` gives."""
        return array.astype("int64") if array.dtype == numpy.int32 else array


class CuPy(Library):
    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=NO_ORDERING)

    def empty(self, like: Any, shape: tuple[int, ...], type_number: int) -> object:
        dtype = like.dtype if TYPE_NAMES[type_number] == "bfloat16" else TYPE_NAMES[type_number]
        if like.data.device_id == self.module.cuda.runtime.getDevice():
            return self.module.ndarray(shape, dtype)
        with like.device:
            return self.module.ndarray(shape, dtype)

    def stream(self, device: int) -> int:
        address: int = self.module.cuda.get_current_stream(device).ptr
        return address


class PyTorch(Library):
    lends_in_capture = True

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.types = [getattr(module, name) for name in TYPE_NAMES]
        self.forward_ad, self.internals = module.autograd.forward_ad, module._C
        # `__dlpack__` and `torch.cuda.current_stream` would each take several microseconds.
        self.to_dlpack = module.utils.dlpack.to_dlpack

    def export(self, array: Any) -> object:
        refuse_transforms(self.internals, self.forward_ad, array)
        tracked = (array.requires_grad and self.module.is_grad_enabled()) or self.is_tracing()
        if not (tracked or array.is_conj() or array.is_neg()):
            return self.to_dlpack(array)
        conjugated = array.is_conj()
        stored = array.detach().conj() if conjugated else array.detach()
        return self.to_dlpack(stored.resolve_neg()), conjugated, tracked

    def is_tracing(self) -> bool:
        """By torch.jit.trace or make_fx, which would record only the allocation of the result."""
        internals = self.internals
        return bool(
            internals._is_tracing()
            or (
                internals._len_torch_dispatch_stack()
                and internals._get_dispatch_mode(internals._TorchDispatchModeKey.PROXY)
            )
        )

    def export_new(self, array: Any) -> object:
        return self.to_dlpack(array)

    def empty(self, like: Any, shape: tuple[int, ...], type_number: int) -> object:
        try:
            return like.new_empty(shape, dtype=self.types[type_number])
        except self.module.OutOfMemoryError as cause:
            raise OutOfMemoryError(str(cause)) from cause

    def stream(self, device: int) -> int:
        address: int = self.internals._cuda_getCurrentRawStream(device)
        return address

    def is_writable(self, array: Any) -> bool:
        return not (array.is_conj() or array.is_neg())

    def after_write(self, array: Any) -> None:
        # Autograd then refuses to use the old values of a tensor that it saved.
        self.module.autograd.graph.increment_version(array)

    def summable(self, array: Any) -> Any:
        return array.long() if array.dtype is self.module.int32 else array


def refuse_transforms(internals: Any, forward_ad: Any, tensor: Any) -> None:
    """PyTorch would take a derivative of 0 for these, with no error."""
    if internals._are_functorch_transforms_active():
        raise GradientError("warpnest does not work under the transforms of torch.func; use torch.autograd")
    if forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None:
        raise GradientError("a tensor has a tangent, but warpnest has no forward-mode derivatives")


class OtherLibrary(Library):
    """A library that has no current stream.

    The work goes on a stream of our own, which DLPack orders after the library's. A call waits for that work, since the
    library could otherwise reuse an input's memory too early.
    """

    has_streams = False

    def export(self, array: Any) -> object:
        kind, device = array.__dlpack_device__()
        stream = self.stream(device) if kind in GPU_KINDS else None
        try:
            return array.__dlpack__(stream=stream, max_version=DLPACK_VERSION)
        except TypeError:  # DLPack's way of saying that the library is older than version 1.0.
            return array.__dlpack__(stream=stream)

    def namespace(self, array: Any) -> Any:
        if not hasattr(array, "__array_namespace__"):
            return None
        return array.__array_namespace__()

    def empty(self, like: Any, shape: tuple[int, ...], type_number: int) -> object:
        namespace = self.namespace(like)
        if namespace is None:
            raise ArgumentTypeError(f"{type(like).__name__} has no __array_namespace__ to allocate with, so pass out")
        return namespace.empty(shape, dtype=getattr(namespace, TYPE_NAMES[type_number]), device=like.device)

    def stream(self, device: int) -> int:
        return _core.own_stream(device)

    def hand_over(self, result: Any) -> Any:
        """A finished result, as the caller gets it."""
        return result

    def summable(self, array: Any) -> Any:
        namespace = self.namespace(array)
        return namespace.astype(array, namespace.int64) if namespace and array.dtype == namespace.int32 else array


class Jax(OtherLibrary):
    def export(self, array: Any) -> object:
        if isinstance(array, self.module.core.Tracer):
            raise ArgumentError("warpnest takes JAX arrays only outside jit, grad and vmap")
        return super().export(array)

    def export_new(self, array: Any) -> object:
        # On a GPU, JAX allocates in the background, so a failure shows only here.
        with self.reporting_no_memory():
            return super().export_new(array)

    def empty(self, like: Any, shape: tuple[int, ...], type_number: int) -> object:
        device = next(iter(like.devices()))
        # Indices are written in 64 bits.
        with self.reporting_no_memory(), self.module.enable_x64(True), self.module.default_device(device):
            return super().empty(like, shape, type_number)

    @contextlib.contextmanager
    def reporting_no_memory(self) -> Iterator[None]:
        try:
            yield
        except self.module.errors.JaxRuntimeError as cause:
            if "RESOURCE_EXHAUSTED" in str(cause):
                raise OutOfMemoryError(str(cause)) from cause
            raise

    def is_writable(self, array: Any) -> bool:
        return False

    def hand_over(self, result: Any) -> Any:
        usual = self.module.dtypes.canonicalize_dtype(result.dtype)
        return result if usual == result.dtype else result.astype(usual)

    def summable(self, array: Any) -> Any:
        return super().summable(array) if self.module.config.jax_enable_x64 else array


KNOWN = (("numpy", "ndarray", Library), ("torch", "Tensor", PyTorch), ("cupy", "ndarray", CuPy), ("jax", "Array", Jax))
by_type: dict[type, Library | None] = {}


def library_of(array: object) -> Library | None:
    """None if the object is not an array."""
    if type(array) not in by_type:
        by_type[type(array)] = find_library(array)
    return by_type[type(array)]


def find_library(array: object) -> Library | None:
    if isinstance(array, numpy.ma.MaskedArray):
        raise ArgumentTypeError("a masked array would lose its mask; pass its filled()")
    for name, class_name, adapter in KNOWN:
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], class_name)):
            return adapter(sys.modules[name])
    if isinstance(array, numbers.Number) or not hasattr(array, "__dlpack__"):
        return None
    return OtherLibrary(sys.modules.get(type(array).__module__.partition(".")[0], sys.modules["builtins"]))
