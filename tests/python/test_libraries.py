"""Other libraries' arrays in host memory."""

import ctypes

import numpy as np
import pytest
import warpnest


class Bare:
    """Has only DLPack, as it was before version 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_an_array_with_only_dlpack_works_given_an_out(host):
    a, out = Bare(np.ones((2, 2))), Bare(np.empty((2, 2)))
    assert warpnest.matmul(a, a, out, context=host).array.tolist() == [[2, 2], [2, 2]]
    with pytest.raises(TypeError, match="pass out"):
        warpnest.sum(a, context=host)


@pytest.fixture
def jax():
    module = pytest.importorskip("jax")
    with module.default_device(module.devices("cpu")[0]):
        yield module


def test_jax_arrays_give_new_jax_arrays(host, jax):
    x = jax.numpy.arange(6, dtype="bfloat16").reshape(2, 3)
    first, second = warpnest.sum(x, context=host), warpnest.sum(2 * x, context=host)
    assert isinstance(first, jax.Array) and first.dtype == x.dtype
    assert (first, second, jax.numpy.empty((), x.dtype)) == (15, 30, 0)
    places = warpnest.argmax(x, 1, context=host)
    assert places.tolist() == [2, 2] and places.dtype == x.argmax(1).dtype


def test_jax_arrays_are_never_written_to_or_traced(host, jax):
    x = jax.numpy.ones(3)
    with pytest.raises(ValueError, match="out is read-only"):
        warpnest.fill(x, 2, context=host)
    for transform in (jax.jit, jax.grad):
        with pytest.raises(ValueError, match="only outside jit"):
            transform(lambda y: warpnest.sum(y, context=host))(x)


def test_lazy_conjugates_and_negatives_are_read_as_their_values(host, torch):
    z = torch.tensor([[1 + 2j, 3j], [4, 5 - 1j]])
    assert torch.equal(warpnest.matmul(z.mH, z, context=host), z.mH @ z)
    assert warpnest.sum(z.conj().imag, context=host) == -4
    for view in (z.conj(), z.conj().imag):
        with pytest.raises(ValueError, match="out is read-only"):
            warpnest.fill(view, 0, context=host)


def test_autograd_notices_a_write_to_a_tensor_that_it_saved(host, torch):
    x, saved = torch.ones(2, requires_grad=True), torch.ones(2)
    total = (x * saved).sum()
    warpnest.fill(saved, 5, context=host)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        total.backward()


def test_tensors_work_in_inference_mode(host, torch):
    with torch.inference_mode():
        x = torch.ones(3, dtype=torch.bfloat16)
        assert warpnest.axpby(x, x, context=host).tolist() == [2, 2, 2]


def test_autograd_notices_a_write_whatever_the_inputs_library(host, torch):
    y = torch.ones(3, dtype=torch.float64, requires_grad=True).exp()
    warpnest.einsum("i->i", np.ones(3), out=y.detach(), context=host)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


class WithUnsignedStrides(Bare):
    """Exports a negative stride as CuPy does."""

    def __dlpack__(self, stream=None):
        capsule = self.array.__dlpack__()
        address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = address_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        strides = ctypes.c_void_p.from_address(tensor + 32).value
        ctypes.c_uint64.from_address(strides).value = self.array.strides[0] % 2**64 // self.array.itemsize
        return capsule


def test_negative_strides_are_read_as_cupy_exports_them(host):
    x = WithUnsignedStrides(np.arange(6.0)[::-2])
    assert warpnest.einsum("i->i", x, out=np.empty(3), context=host).tolist() == [5, 3, 1]
