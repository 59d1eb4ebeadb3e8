import doctest
import importlib
import inspect
import pkgutil

import numpy as np
import pytest
import warpnest

MODULES = ["warpnest", *(f"warpnest.{module.name}" for module in pkgutil.iter_modules(warpnest.__path__))]


@pytest.mark.parametrize("name", [name for name in MODULES if ".lib" not in name])
def test_the_examples_print_what_they_show(name, host, request):
    names = {"np": np, "warpnest": warpnest, "host": host}
    if name == "warpnest.torch":
        names["torch"] = request.getfixturevalue("torch")
    assert doctest.testmod(importlib.import_module(name), globs=names).failed == 0


@pytest.mark.parametrize("module", [warpnest, warpnest.linalg, warpnest.spectral])
def test_every_public_function_has_an_example(module):
    functions = filter(inspect.isfunction, (getattr(module, name) for name in module.__all__))
    assert [function.__name__ for function in functions if ">>>" not in function.__doc__] == []
