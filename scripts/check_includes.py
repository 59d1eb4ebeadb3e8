#!/usr/bin/env python3
"""Fails if a file includes one from a layer that it must not know. Usage: check_includes.py FILE..."""

import re
import sys
from pathlib import Path

# What each layer may include beside itself and the public headers.
BELOW = {
    "include/": [],
    "cuda/": [],
    "host/core/": ["cuda/common/"],
    "host/ops/": ["host/core/", "cuda/"],
    "bindings/": ["host/", "cuda/"],
    "tuning/": ["host/core/", "host/ops/operations.hpp", "cuda/common/"],
    "benchmarks/": ["tuning/", "host/", "cuda/"],
    "examples/": [],
}


def faults_of(path: str) -> list[str]:
    layer = next((name for name in BELOW if path.startswith(name)), None)
    if layer is None:
        return []
    faults = []
    for number, line in enumerate(Path(path).read_text().splitlines(), 1):
        found = re.match(r'#include "(.+/.+)"', line)
        if found is None:
            continue
        if not found[1].startswith((layer, "warpnest/", *BELOW[layer])):
            faults.append(f"{path}:{number}: {layer} must not include {found[1]}")
        elif found[1].endswith(".cuh") and path.endswith((".cpp", ".hpp")):
            faults.append(f"{path}:{number}: host code must not include the kernel header {found[1]}")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(fault for path in sys.argv[1:] for fault in faults_of(path)) or None)
