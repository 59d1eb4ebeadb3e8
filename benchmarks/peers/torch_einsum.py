#!/usr/bin/env python3
"""Adds torch.einsum, as the peer "torch", to the contractions in a results file of warpnest-bench. Needs PyTorch."""

import argparse
import json
import statistics
from collections.abc import Callable
from pathlib import Path

import torch  # type: ignore[import-not-found, unused-ignore]


def elapsed_microseconds(run: Callable[[], object]) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    run()
    stop.record()
    stop.synchronize()
    return 1e3 * float(start.elapsed_time(stop))


def microseconds(call: Callable[[], object]) -> float:
    """The median of replays of a graph of back-to-back calls, as warpnest-bench takes it."""
    call()
    calls = min(200, max(1, int(2000 / elapsed_microseconds(call))))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            call()
    return statistics.median(elapsed_microseconds(graph.replay) for _ in range(9)) / calls


def time_problem(words: dict[str, str]) -> float:
    names = {"f32": "float32", "f64": "float64", "c64": "complex64", "c128": "complex128", "f16": "float16"}
    dtype = getattr(torch, (names | {"bf16": "bfloat16"})[words["type"]])
    shapes = [[int(float(words[index])) for index in term] for term in words["spec"].split("->")[0].split(",")]
    operands = [torch.rand(shape, device="cuda", dtype=dtype) - 0.5 for shape in shapes]
    return microseconds(lambda: torch.einsum(words["spec"], *operands).contiguous())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    path = parser.parse_args().results
    report = json.loads(path.read_text())
    for result in report["results"]:
        operation, *pairs = result["problem"].split()
        words = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
        # Only a plain line has its like in PyTorch: packed operands, and no ellipsis.
        if operation != "contract" or {key for key in words if len(key) > 1} != {"type", "spec"}:
            continue
        result["peers"]["torch"] = round(time_problem(words), 3)
        print(f"{result['problem']}: warpnest {result['microseconds']} us, torch.einsum {result['peers']['torch']} us")
    path.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
