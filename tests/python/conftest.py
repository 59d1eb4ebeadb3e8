import os
import tempfile

import pytest
import warpnest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The tests must neither depend on the user's tables and settings nor fill the user's cache.
scratch = tempfile.TemporaryDirectory()
os.environ["WARPNEST_CONFIG_DIR"] = os.path.join(scratch.name, "tables")
os.environ["WARPNEST_CACHE_DIR"] = os.environ.get("WARPNEST_TEST_CACHE", os.path.join(scratch.name, "cache"))
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
for name in ("WARPNEST_JIT", "WARPNEST_LOG", "WARPNEST_RECORD"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def host():
    return warpnest.Context.reference()


@pytest.fixture(scope="session")
def torch():
    module = pytest.importorskip("torch")
    import warpnest.torch  # noqa: F401

    return module
