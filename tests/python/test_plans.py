import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import warpnest


def test_a_plan_computes_nothing_until_it_runs_and_keeps_its_options(host):
    x, out = np.ones((2, 3)), np.zeros((2, 1))
    plan = warpnest.Plan(warpnest.sum, x, 1, keepdims=True, out=out, context=host)
    assert plan(2 * x).tolist() == [[6], [6]]
    assert not out.any()
    assert plan(x, out=out) is out


def test_a_plan_keeps_its_constant_data_and_takes_new_factors(host):
    tables, m = warpnest.FieldTables([np.ones((1, 2))], context=host), np.ones((1, 2))
    plan = warpnest.Plan(warpnest.field_sum, tables, m, scale=m, context=host)
    del tables
    assert plan(m, scale=2 * m, alpha=3).tolist() == [[12, 12]]
    with pytest.raises(TypeError, match="an array as scale"):
        plan(m)


def test_a_plan_refuses_another_problem(host):
    x = np.ones((2, 2))
    plan = warpnest.Plan(warpnest.sum, x, axis=0, context=host)
    with pytest.raises(ValueError, match="but the plan is for"):
        plan(x.T)
    with pytest.raises(ValueError, match="not what the plan was made with"):
        plan(x, axis=1)
    with pytest.raises(ValueError, match="another problem"):
        warpnest.einsum("ij", x, context=plan)


def test_a_pin_is_taken_and_explained():
    a = np.ones((1000, 8, 8))
    plan = warpnest.Plan(warpnest.matmul, a, a, pin="tiled", context=warpnest.Context.described("A100"))
    assert plan.kernel.startswith("tiled") and "pinned" in plan.explain()
    assert plan.kernel in [each.name for each in plan.candidates()]


def test_the_built_in_tables_are_there():
    line = "gemm type=f32 m=8 n=8 k=8 batch=699050 trans=tn"
    assert "chosen by  table" in warpnest.explain(line, context=warpnest.Context.described("h100"))


def test_other_threads_run_while_a_kernel_compiles(tmp_path):
    a, context = np.ones((10000, 13, 13)), warpnest.Context.described("h100", cache_dir=tmp_path)
    planner = threading.Thread(target=warpnest.Plan, args=(warpnest.matmul, a, a), kwargs={"context": context})
    turns = 0
    planner.start()
    while planner.is_alive():
        planner.join(0.001)
        turns += 1
    assert any(tmp_path.iterdir()) and turns > 20


def test_the_package_has_the_tuner():
    installed = shutil.which("warpnest-tune", path=Path(sys.executable).parent)
    command = [installed] if installed else [sys.executable, "-c", "from warpnest._tuning import main; main()"]
    assert subprocess.check_output([*command, "--version"], text=True).strip() == warpnest.__version__


def test_importing_warpnest_imports_no_gpu_array_library():
    code = "import sys, warpnest; print(sorted({'torch', 'cupy', 'jax'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
