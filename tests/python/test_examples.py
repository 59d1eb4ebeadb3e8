import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
import warpnest

ROOT = Path(os.environ.get("WARPNEST_SOURCE_DIR", Path(__file__).parents[2]))


@pytest.mark.parametrize("on_gpu", [False, True])
def test_standard_problem_4_has_the_published_figures(tmp_path: Path, on_gpu: bool) -> None:
    if on_gpu:
        if not warpnest.Context.gpu_available():
            pytest.skip("there is no GPU")
        pytest.importorskip("cupy")
    pictures = [tmp_path / "reversal.png"] if importlib.util.find_spec("matplotlib") else []
    command = [sys.executable, ROOT / "examples/standard_problem_4.py", *pictures, *([] if on_gpu else ["--reference"])]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert all(picture.read_bytes().startswith(b"\x89PNG") for picture in pictures)
