#!/usr/bin/env python3
"""Times warpnest.einsum beside torch.einsum, cupy.einsum and a jitted jnp.einsum, where those are installed."""

import argparse
import json
import os
from pathlib import Path

import timers
import warpnest

HERE = Path(__file__).parent
WORKLOADS = [HERE / "reported.txt", *sorted((HERE.parent / "workloads").glob("contract*.txt"))]
TYPES = {
    "f32": "float32",
    "f64": "float64",
    "c64": "complex64",
    "c128": "complex128",
    "f16": "float16",
    "bf16": "bfloat16",
}


def time_problem(line: str) -> timers.Times:
    """Only a plain contraction has its like in the other libraries: packed operands, and no ellipsis."""
    operation, *pairs = line.partition("#")[0].split() or [""]
    words = {key if len(key) == 1 else key.lower(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    if operation.lower() != "contract" or {key for key in words if len(key) > 1} != {"type", "spec"}:
        return {}
    shapes = [[int(float(words[index])) for index in term] for term in words["spec"].split("->")[0].split(",")]
    times: timers.Times = {}
    for timer in timers.installed():
        times |= timer(words["spec"], shapes, TYPES[words["type"].lower()])
    print(" ".join(pairs), *(f"{name:>20} {time:10.1f} us" for name, time in times.items()), sep="\n", flush=True)
    return times


def add_peers(path: Path) -> None:
    report = json.loads(path.read_text())
    for result in report["results"]:
        for name, time in time_problem(result["problem"]).items():
            if not name.startswith("warpnest"):
                result["peers"][name] = round(time, 3)
    path.write_text(json.dumps(report, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", type=Path, default=WORKLOADS)
    parser.add_argument(
        "--add-to", type=Path, help="time the problems of a results file of warpnest-bench, and add the peers to it"
    )
    arguments = parser.parse_args()
    if not warpnest.Context.gpu_available() or not timers.installed():
        parser.error("it needs a GPU, and one of PyTorch, CuPy and JAX")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if arguments.add_to:
        return add_peers(arguments.add_to)
    for workload in arguments.workloads:
        for line in workload.read_text("utf-8-sig").splitlines():
            time_problem(line)


if __name__ == "__main__":
    main()
