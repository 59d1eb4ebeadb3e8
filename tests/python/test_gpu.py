"""CuPy, PyTorch and JAX on a GPU."""

import types

import numpy as np
import pytest
import warpnest

pytestmark = pytest.mark.skipif(not warpnest.Context.gpu_available(), reason="there is no GPU")

LONG = 1 << 22  # A sum of this length needs a workspace.


@pytest.fixture
def cuda_torch(torch):
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    return torch


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    module = pytest.importorskip("jax")
    if module.default_backend() != "gpu":
        pytest.skip("JAX has no CUDA")
    return module


@pytest.fixture(params=["cupy", "cuda_torch", "jax"])
def library(request):
    module = request.getfixturevalue(request.param)
    if request.param == "cuda_torch":
        return types.SimpleNamespace(
            upload=lambda x: module.tensor(x, device="cuda"), download=lambda x: x.cpu().numpy()
        )
    if request.param == "cupy":
        return types.SimpleNamespace(upload=module.asarray, download=module.asnumpy)
    return types.SimpleNamespace(upload=module.numpy.asarray, download=np.asarray)


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(np.float32)


CALLS = {
    "einsum": (lambda *x, **on: warpnest.einsum("eij,ej->ei", *x, **on), [whole(999, 3, 4) * 1j, whole(999, 4) + 0j]),
    "matmul": (warpnest.matmul, [whole(7, 1, 5, 6), whole(3, 6, 4)]),
    "sum": (warpnest.sum, [whole(LONG)]),
    "argmax": (lambda x, **on: warpnest.argmax(x.T, 0, **on), [whole(100, 77)]),
    "laplacian": (warpnest.spectral.laplacian, [whole(4, 4), whole(9, 4, 4, 4), whole(6, 9, 4, 4, 4)]),
    "solve": (warpnest.linalg.solve, [whole(99, 5, 5) + 20 * np.eye(5, dtype=np.float32), whole(5, 2)]),
    "banded": (warpnest.solve_banded, [whole(3, 99, 50) + np.float32([[[0]], [[10]], [[0]]]), whole(99, 50)]),
    "conv": (warpnest.conv, [whole(2, 8, 9, 9), whole(8, 8, 3, 3)]),
    "field": (
        lambda w, m, **on: warpnest.field_sum(warpnest.FieldTables(w, **on), m, **on),
        [whole(9, 8, 8), whole(3, 8, 8)],
    ),
    "lines": (
        lambda band, x, **on: warpnest.solve_lines([(warpnest.LineOperator(band, **on), 0)], x, **on),
        [whole(9, 2) + np.float32([9, 0]), whole(9, 50)],
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_result_is_right_and_of_the_callers_library(host, library, name):
    function, arrays = CALLS[name]
    uploaded = [library.upload(array) for array in arrays]
    result, expected = function(*uploaded), function(*arrays, context=host)
    assert type(result) is type(uploaded[0])
    tolerance = 1e-5 * np.abs(expected).max() if name in ("conv", "field", "lines", "solve", "banded") else 0
    np.testing.assert_allclose(library.download(result), expected, rtol=0, atol=tolerance)


def test_mixed_devices_are_refused_by_name(host, library):
    x = library.upload(whole(2, 2))
    with pytest.raises(ValueError, match="b is on the host, but a is on GPU"):
        warpnest.matmul(x, whole(2, 2))
    with pytest.raises(ValueError, match="but the context is for the host"):
        warpnest.sum(x, context=host)


def test_no_memory_for_a_result_is_a_memory_error(library):
    x = library.upload(whole(1 << 20))
    with pytest.raises(MemoryError):
        warpnest.einsum("i,j", x, x)


def test_mixed_libraries_are_refused(cupy, cuda_torch):
    with pytest.raises(ValueError, match="y is an array of torch, but x is one of cupy"):
        warpnest.vdot(cupy.ones(2), cuda_torch.ones(2, device="cuda"))


def test_cupy_views_may_have_negative_strides(cupy):
    x = cupy.arange(12.0).reshape(3, 4)[::-1, ::-2]
    assert warpnest.einsum("ij->ji", x).tolist() == x.T.tolist()


def test_work_follows_pytorchs_stream_and_never_waits(cuda_torch):
    x, stream = cuda_torch.zeros(LONG, device="cuda"), cuda_torch.cuda.Stream()
    with cuda_torch.cuda.stream(stream):
        warpnest.sum(x.fill_(0))
        cuda_torch.cuda.synchronize()
        cuda_torch.cuda._sleep(500_000_000)
        total = warpnest.sum(x.fill_(1))
        assert not stream.query()
        assert total.item() == LONG


def test_the_workspace_comes_from_pytorch(cuda_torch):
    x, out = cuda_torch.ones(LONG, device="cuda"), cuda_torch.ones((), device="cuda")
    plan = warpnest.Plan(warpnest.sum, x)
    cuda_torch.cuda.reset_peak_memory_stats()
    plan(x, out=out)
    assert cuda_torch.cuda.max_memory_allocated() - cuda_torch.cuda.memory_allocated() >= plan.workspace_bytes > 0


def test_a_first_call_can_be_captured_by_pytorch(cuda_torch):
    x, graph = cuda_torch.zeros(LONG + 1, device="cuda"), cuda_torch.cuda.CUDAGraph()
    with cuda_torch.cuda.graph(graph):
        total = warpnest.sum(x)
    x.fill_(1)
    graph.replay()
    assert total.item() == LONG + 1


def test_a_first_call_can_be_captured_by_cupy(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.zeros(LONG + 2)
        stream.begin_capture()
        total = warpnest.sum(x)
        graph = stream.end_capture()
        x.fill(1)
        graph.launch(stream)
        assert total.item() == LONG + 2


def test_jax_may_donate_an_input_at_once(jax):
    x, step = jax.numpy.zeros(LONG), jax.jit(lambda y: y + 1, donate_argnums=0)
    for value in range(20):
        total, x = warpnest.sum(x), step(x)
        assert total == value * LONG


def test_jax_may_drop_its_inputs_at_once(jax):
    totals = [warpnest.sum(jax.numpy.full(LONG, float(value))) + 1 for value in range(50)]
    assert [float(total) for total in totals] == [np.float32(value * LONG) + 1 for value in range(50)]


def test_gradients_and_compilation_work_on_the_gpu(cuda_torch):
    a, b = (cuda_torch.randn(4, 3, 3, dtype=cuda_torch.complex128, device="cuda", requires_grad=True) for _ in "ab")
    assert cuda_torch.autograd.gradcheck(lambda x, y: warpnest.einsum("eij,ekj->eik", x.conj(), y), (a, b))
    compiled = cuda_torch.compile(lambda x: warpnest.torch.matmul(x, x) + 1, fullgraph=True)
    cuda_torch.testing.assert_close(compiled(a.real), a.real @ a.real + 1)


def test_a_tuned_problem_is_chosen_by_the_table_at_once(tmp_path):
    context, line = warpnest.Context(config_dir=tmp_path), "axpby type=f64 n=12345"
    warpnest.tune(line, context=context)
    assert "chosen by  table" in warpnest.explain(line, context=context)
