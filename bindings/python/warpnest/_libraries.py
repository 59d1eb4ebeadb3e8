"""What warpnest needs from each array library: its arrays' memory, its allocator and its current stream.

No library is imported here. One is looked at only once an array of its own has come.
"""

import numbers
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy

from . import _core
from ._errors import ArgumentError, ArgumentTypeError, OutOfMemoryError

# In the order of the C++ `dtype`. The last is for workspaces.
TYPE_NAMES = ("float32", "float64", "int32", "int64", "complex64", "complex128", "float16", "bfloat16", "uint8")
HOST = -1
DLPACK_VERSION = (1, 0)
NO_ORDERING = -1  # As the stream of `__dlpack__`.
LEGACY_STREAM = 1


class Library:
    """A library that works on the host, or that lets us use its current stream."""

    has_streams = True
    # Whether memory that is freed during a stream capture stays reserved for the graph.
    lends_in_capture = False

    def __init__(self, module: Any) -> None:
        self.module = module
        self.name: str = module.__name__

    def export(self, array: Any) -> object:
        """A DLPack capsule, or a tuple of that, whether it is conjugated, and whether it requires a gradient."""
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

    def after_write(self, outputs: list[Any], device: int) -> None:
        """Called once work that writes to the caller's own arrays is enqueued."""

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
        self.forward_ad = module.autograd.forward_ad
        # `__dlpack__` and `torch.cuda.current_stream` would each take several microseconds.
        self.to_dlpack = module.utils.dlpack.to_dlpack

    def export(self, array: Any) -> object:
        tracked = (array.requires_grad and self.module.is_grad_enabled()) or has_tangent(self.forward_ad, array)
        if not (tracked or array.is_conj() or array.is_neg()):
            return self.to_dlpack(array)
        conjugated = array.is_conj()
        stored = array.detach().conj() if conjugated else array.detach()
        return self.to_dlpack(stored.resolve_neg()), conjugated, tracked

    def export_new(self, array: Any) -> object:
        return self.to_dlpack(array)

    def empty(self, like: Any, shape: tuple[int, ...], type_number: int) -> object:
        try:
            return like.new_empty(shape, dtype=self.types[type_number])
        except self.module.OutOfMemoryError as cause:
            raise OutOfMemoryError(str(cause)) from cause

    def stream(self, device: int) -> int:
        address: int = self.module._C._cuda_getCurrentRawStream(device)
        return address

    def is_writable(self, array: Any) -> bool:
        return not (array.is_conj() or array.is_neg())

    def after_write(self, outputs: list[Any], device: int) -> None:
        # Autograd then refuses to use the old values of a tensor that it saved.
        for output in outputs:
            for array in output if isinstance(output, list | tuple) else [output]:
                if isinstance(array, self.module.Tensor):
                    self.module.autograd.graph.increment_version(array)

    def summable(self, array: Any) -> Any:
        return array.long() if array.dtype is self.module.int32 else array


def has_tangent(forward_ad: Any, tensor: Any) -> bool:
    """Whether PyTorch's forward-mode differentiation follows a tensor."""
    return bool(forward_ad._current_level >= 0 and forward_ad.unpack_dual(tensor).tangent is not None)


def gpu_of(array: Any) -> int:
    kind, number = array.__dlpack_device__()
    return int(number) if kind in (2, 13) else HOST  # DLPack's kDLCUDA and kDLCUDAManaged.


def capsule_for(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=DLPACK_VERSION)
    except TypeError:  # DLPack's way of saying that the library is older than version 1.0.
        return array.__dlpack__(stream=stream)


class PendingResult:
    """An array that work on our own stream is writing. Whoever imports it has their stream wait for that."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: object) -> Any:
        if stream != NO_ORDERING:
            _core.order_after_own_stream(gpu_of(self.array), stream or LEGACY_STREAM)
        return self.array.__dlpack__(stream=stream, **options)


class OtherLibrary(Library):
    """Any other library. The work goes on a stream of our own, which DLPack orders with the library's."""

    has_streams = False
    releases = ThreadPoolExecutor(1, thread_name_prefix="warpnest")

    def export(self, array: Any) -> object:
        device = gpu_of(array)
        return capsule_for(array, None if device == HOST else self.stream(device))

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

    def after_write(self, outputs: list[Any], device: int) -> None:
        if device != HOST:
            _core.wait_for_own_stream(device)  # There is no way to make the library's stream wait.

    def hand_over(self, result: Any, owners: list[object]) -> Any:
        """The result as the caller gets it. The library must not reuse any array's memory until the work has run."""
        device = gpu_of(result)
        if device == HOST:
            return result
        self.releases.submit(release_after_work, device, owners)
        return self.namespace(result).from_dlpack(PendingResult(result))

    def summable(self, array: Any) -> Any:
        namespace = self.namespace(array)
        return namespace.astype(array, namespace.int64) if namespace and array.dtype == namespace.int32 else array


def release_after_work(device: int, owners: list[object]) -> None:
    _core.wait_for_own_stream(device)
    owners.clear()


class Jax(OtherLibrary):
    def export(self, array: Any) -> object:
        if isinstance(array, self.module.core.Tracer):
            raise ArgumentError("warpnest takes JAX arrays only outside jit, grad and vmap")
        return super().export(array)

    def empty(self, like: Any, shape: tuple[int, ...], type_number: int) -> object:
        try:
            with self.module.enable_x64(True):  # Indices are written in 64 bits.
                return super().empty(like, shape, type_number)
        except self.module.errors.JaxRuntimeError as cause:
            if "RESOURCE_EXHAUSTED" in str(cause):
                raise OutOfMemoryError(str(cause)) from cause
            raise

    def is_writable(self, array: Any) -> bool:
        return False

    def hand_over(self, result: Any, owners: list[object]) -> Any:
        with self.module.enable_x64(True):
            ordered = super().hand_over(result, owners)
        return ordered.astype(self.module.dtypes.canonicalize_dtype(ordered.dtype))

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
    for name, class_name, adapter in KNOWN:
        if name in sys.modules and isinstance(array, getattr(sys.modules[name], class_name)):
            return adapter(sys.modules[name])
    if isinstance(array, numbers.Number) or not hasattr(array, "__dlpack__"):
        return None
    return OtherLibrary(sys.modules.get(type(array).__module__.partition(".")[0], sys.modules["builtins"]))
