"""Times an einsum on each array library. A time is the median, in microseconds, of several runs of many calls."""

import importlib.util
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import warpnest

Shapes = Sequence[Sequence[int]]
Times = dict[str, float]


def back_to_back(call: Callable[[], object], wait: Callable[[], object], calls: int = 20) -> float:
    """By the host's clock. It includes the host's cost wherever that is more than the GPU's."""

    def run() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return 1e6 * (time.perf_counter() - start) / calls

    run()
    return statistics.median(run() for _ in range(9))


def in_a_graph(call: Callable[[], object]) -> float:
    """By replays of a CUDA graph of back-to-back calls, as warpnest-bench takes it."""
    import torch

    def elapsed(run: Callable[[], object]) -> float:
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        run()
        stop.record()
        stop.synchronize()
        return 1e3 * float(start.elapsed_time(stop))

    call()
    calls = min(200, max(1, int(2000 / elapsed(call))))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            call()
    return statistics.median(elapsed(graph.replay) for _ in range(9)) / calls


def require_agreement(ours: Any, theirs: Any, epsilon: float) -> None:
    """A wrong result has no time."""
    if not float(abs(ours - theirs).max()) <= min(1000 * epsilon, 0.05) * float(abs(theirs).max()):
        raise SystemExit(f"warpnest's result differs from that of {type(theirs).__module__}")


def on_torch(spec: str, shapes: Shapes, type_name: str) -> Times:
    import torch

    dtype = getattr(torch, type_name)
    operands = [torch.rand(shape, device="cuda", dtype=dtype) - 0.5 for shape in shapes]
    require_agreement(warpnest.einsum(spec, *operands), torch.einsum(spec, *operands), torch.finfo(dtype).eps)
    times = {
        "warpnest on torch": in_a_graph(lambda: warpnest.einsum(spec, *operands)),
        "torch": in_a_graph(lambda: torch.einsum(spec, *operands).contiguous()),
    }
    torch.cuda.empty_cache()
    return times


def on_cupy(spec: str, shapes: Shapes, type_name: str) -> Times:
    import cupy

    if type_name == "bfloat16":
        return {}
    operands = [(cupy.random.random(shape) - 0.5).astype(type_name) for shape in shapes]
    require_agreement(warpnest.einsum(spec, *operands), cupy.einsum(spec, *operands), float(cupy.finfo(type_name).eps))
    wait = cupy.cuda.Device().synchronize
    times = {
        "warpnest on cupy": back_to_back(lambda: warpnest.einsum(spec, *operands), wait),
        "cupy": back_to_back(lambda: cupy.ascontiguousarray(cupy.einsum(spec, *operands, optimize=True)), wait),
    }
    cupy.get_default_memory_pool().free_all_blocks()
    return times


def on_jax(spec: str, shapes: Shapes, type_name: str) -> Times:
    import jax

    jax.config.update("jax_enable_x64", True)
    operands = [
        (jax.random.uniform(jax.random.key(seed), shape) - 0.5).astype(type_name) for seed, shape in enumerate(shapes)
    ]
    jitted = jax.jit(lambda *arrays: jax.numpy.einsum(spec, *arrays, precision="highest"))
    require_agreement(warpnest.einsum(spec, *operands), jitted(*operands), float(jax.numpy.finfo(type_name).eps))

    def timed(function: Callable[[], Any]) -> float:
        last: dict[str, Any] = {}
        return back_to_back(lambda: last.update(result=function()), lambda: last["result"].block_until_ready())

    return {"warpnest on jax": timed(lambda: warpnest.einsum(spec, *operands)), "jax": timed(lambda: jitted(*operands))}


def installed() -> list[Callable[[str, Shapes, str], Times]]:
    timers = {"torch": on_torch, "cupy": on_cupy, "jax": on_jax}
    return [timer for name, timer in timers.items() if importlib.util.find_spec(name) is not None]
