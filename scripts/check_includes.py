#!/usr/bin/env python3
"""Fails if a file includes one from a layer that it must not know, or if operations include each other in a cycle.

Usage: check_includes.py FILE...
"""

import graphlib
import re
import sys
from pathlib import Path

# Each folder of host/ may include those before it.
HOST = [f"host/{name}/" for name in ("support", "arrays", "model", "jit", "tables", "plan", "tiles", "ops")]

# What each layer may include beside itself and the public headers.
BELOW = {folder: [*HOST[:place], "cuda/common/"] for place, folder in enumerate(HOST)} | {
    "include/": [],
    "cuda/": [],
    "host/ops/": [*HOST, "cuda/"],
    "bindings/": ["host/", "cuda/"],
    "tuning/": [*HOST[:-1], "host/ops/operations.hpp", "cuda/common/"],
    "benchmarks/": ["tuning/", "host/", "cuda/"],
    "examples/": [],
}


def includes_of(path: str) -> list[tuple[int, str]]:
    lines = enumerate(Path(path).read_text().splitlines(), 1)
    return [(number, found[1]) for number, line in lines if (found := re.match(r'#include "(.+/.+)"', line))]


def layer_faults(path: str) -> list[str]:
    layer = next((name for name in BELOW if path.startswith(name)), None)
    if layer is None:
        return [f"{path}: this folder has no place in check_includes.py"] if path.startswith("host/") else []
    faults = []
    for number, included in includes_of(path):
        if not included.startswith((layer, "warpnest/", *BELOW[layer])):
            faults.append(f"{path}:{number}: {layer} must not include {included}")
        elif included.endswith(".cuh") and path.endswith((".cpp", ".hpp")):
            faults.append(f"{path}:{number}: host code must not include the kernel header {included}")
    return faults


def operation_of(path: str) -> str | None:
    """The operation that owns a file of host/ops or cuda, or a public header."""
    found = re.match(r"(?:host/ops|cuda)/(\w+)/|warpnest/(\w+)\.hpp", path)
    name = found and (found[1] or found[2])
    return name if name and Path("host/ops", name).is_dir() else None


def cycle_faults(paths: list[str]) -> list[str]:
    order: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for path in paths:
        if user := operation_of(path):
            used = (operation_of(included) for _, included in includes_of(path))
            order.add(user, *(name for name in used if name and name != user))
    try:
        order.prepare()
    except graphlib.CycleError as error:
        return ["operations include each other: " + " <- ".join(error.args[1])]
    return []


if __name__ == "__main__":
    files = sys.argv[1:]
    sys.exit("\n".join([fault for path in files for fault in layer_faults(path)] + cycle_faults(files)) or None)
