"""Runs warpnest-tune. It is a process of its own, so that a kernel that crashes or hangs cannot harm the caller."""

import os
import subprocess
import sys
from typing import Any, NoReturn

from . import _core, _cuda_libraries
from ._context import Context, Path, native_of
from ._errors import ArgumentError, Error
from ._plans import Plan

_PROGRAM = os.path.join(os.path.dirname(__file__), "warpnest-tune")


def _environment() -> dict[str, str]:
    """Lets the program find the CUDA libraries that this process uses."""
    folders = [*map(os.path.dirname, _cuda_libraries.paths), os.environ.get("LD_LIBRARY_PATH")]
    return os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, dict.fromkeys(folders)))}


def main() -> NoReturn:
    os.execve(_PROGRAM, ["warpnest-tune", *sys.argv[1:]], _environment())


def tune(
    *problems: str | Plan[Any],
    workload: Path | None = None,
    budget: float | None = None,
    force: bool = False,
    context: Context | None = None,
) -> str:
    """Times the candidates of each problem on the GPU, saves the winners in its table, and returns the tuner's report.

    A problem is a line or a plan, and `workload` is a file of lines. With neither, it tunes common sizes for up to five
    minutes. It stops after `budget` seconds, and skips what the table has unless `force` is set. Later calls on this
    context use the winners. A plan that exists keeps its kernel.

    >>> if warpnest.Context.gpu_available():
    ...     report = warpnest.tune("gemm type=f64 m=8 n=8 k=8 batch=1e5")
    """
    native = native_of("tune", context) or _core.Context.default(None)
    if context is not None and context.kind != "gpu":
        raise ArgumentError(f"tune: it needs a GPU's context, but this is a {context.kind} one")
    command = [_PROGRAM, *["--force"] * force]
    for option, value in (("workload", workload), ("budget", budget)):
        if value is not None:
            command.append(f"--{option}={value}")
    command += ["--", *(each.problem if isinstance(each, Plan) else each for each in problems)]

    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    environment = _environment() | {
        "CUDA_VISIBLE_DEVICES": visible.split(",")[native.device] if visible else str(native.device),
        "WARPNEST_CONFIG_DIR": native.config_dir,
        "WARPNEST_CACHE_DIR": native.cache_dir,
    }
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace", check=False)
    native.reload_tables()
    if finished.returncode != 0:
        raise Error((finished.stdout + finished.stderr).strip())
    return finished.stdout
