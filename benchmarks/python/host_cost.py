#!/usr/bin/env python3
"""Prints what a repeated small call costs the host, beside the same call of CuPy and of PyTorch."""

import functools
import importlib
import importlib.util
from typing import Any

import timers
import warpnest


def report(name: str) -> None:
    library: Any = importlib.import_module(name)
    on_gpu = {"device": "cuda"} if name == "torch" else {}
    a, x = library.ones((100, 4, 4), **on_gpu), library.ones((100, 4), **on_gpu)
    wait = warpnest.Context.default().wait
    for owner in (warpnest, library):
        calls = {"matmul": (a, a), "einsum": ("eij,ej->ei", a, x), "sum": (a, 1)}
        for function, arguments in calls.items():
            time = timers.back_to_back(functools.partial(getattr(owner, function), *arguments), wait, 500)
            print(f"{owner.__name__ + '.' + function:>16} on {name:5} {time:6.1f} us")


if __name__ == "__main__":
    for module in filter(importlib.util.find_spec, ("cupy", "torch")):
        report(module)
