import os
import re
from pathlib import Path

import pytest
import warpnest

ROOT = Path(os.environ.get("WARPNEST_SOURCE_DIR", Path(__file__).parents[2]))
SAMPLES = {
    f"{page.name}-{number}": code
    for page in (ROOT / "README.md", ROOT / "docs/python.md")
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL), 1)
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_of_the_manual_runs(name):
    for library in re.findall(r"^import (cupy|torch)", SAMPLES[name], re.MULTILINE):
        if library == "cupy" and not warpnest.Context.gpu_available():
            pytest.skip("there is no GPU")
        pytest.importorskip(library)
    names = {}
    exec(SAMPLES[name], names)  # noqa: S102
    assert "warpnest" in names
