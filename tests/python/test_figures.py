import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("WARPNEST_SOURCE_DIR", Path(__file__).parents[2]))


def figures(root, *arguments):
    command = [sys.executable, "-B", root / "scripts/figures.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture
def copy(tmp_path):
    for folder in ("benchmarks/results", "docs", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "README.md", tmp_path)
    return tmp_path


def add_result(root, problem, microseconds, peers):
    run = json.loads((root / "benchmarks/results/gemm-h100.json").read_text("utf-8"))
    times = {"problem": problem, "microseconds": microseconds, "floor_microseconds": 100, "peers": peers}
    run["results"] = [run["results"][0] | times]
    (root / "benchmarks/results/added-h100.json").write_text(json.dumps(run), "utf-8")


def test_every_figure_and_plot_is_up_to_date():
    run = figures(ROOT, "--check")
    assert run.returncode == 0, run.stderr


def test_a_new_result_fails_the_check_and_then_widens_its_range(copy):
    add_result(copy, "gemm type=f64 m=7 n=7 k=7 batch=1e6", 1000, {"cublas": 500})

    run = figures(copy, "--check")
    assert run.returncode == 1
    assert "README.md is out of date" in run.stderr
    assert "docs/plots is out of date" in run.stderr
    assert (copy / "README.md").read_bytes() == (ROOT / "README.md").read_bytes()

    figures(copy)
    assert "FP32 and FP64 | 10 to " in (copy / "README.md").read_text("utf-8")
    assert "batch=1e6` | H100 | table | cuBLAS | 100% |" in (copy / "docs/benchmarks.md").read_text("utf-8")


def test_a_result_of_another_family_reaches_the_headlines_and_the_tables(copy):
    add_result(copy, "banded type=f64 grid=77x77x77 axis=i", 10000, {"cusparse": 20000})
    figures(copy)
    assert "a matrix for each line | 1" in (copy / "README.md").read_text("utf-8")
    assert "grid=77x77x77 axis=i` | 10000 | 1% |" in (copy / "benchmarks/results/README.md").read_text("utf-8")


def test_a_wrong_result_is_refused(copy):
    add_result(copy, "gemm type=f64 m=7 n=7 k=7", None, {})
    assert "is wrong" in figures(copy).stderr


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("It has <!--figure share small-gemm-->5%<!--end-->.", "out of date"),
        ("It has <!--figure share no-such-group--><!--end-->.", "is unknown or has no results"),
        ("It has <!--figure share small-gemm-->.", "has no <!--end-->"),
        ("<!--figure share small-gemm--><!--end--> is its share.", "must not start its line"),
    ],
)
def test_a_bad_figure_fails_the_check(copy, text, complaint):
    (copy / "docs/added.md").write_text(text, "utf-8")
    run = figures(copy, "--check")
    assert run.returncode == 1
    assert complaint in run.stderr
