"""Tells scikit-build-core which of NVIDIA's wheels the package needs: those of the toolkit's major version."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping


def dynamic_metadata(_settings: Mapping[str, object], _project: Mapping[str, object]) -> dict[str, list[str]]:
    nvcc = shutil.which(os.environ.get("CUDACXX", "nvcc"))
    if nvcc is None:
        raise SystemExit(
            "Building warpnest needs the CUDA Toolkit, 12.8 or later, with nvcc on the PATH or in CUDACXX."
        )
    major = re.findall(r"release (\d+)", subprocess.check_output([nvcc, "--version"], text=True))[0]
    return {"dependencies": [f"cuda-toolkit[cublas,cudart,cufft,nvjitlink,nvrtc]=={major}.*,>=12.8"]}
