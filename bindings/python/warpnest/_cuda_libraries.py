"""Loads CUDA's libraries before the extension module needs them.

Any that PyTorch or CuPy has loaded are shared. The others come from NVIDIA's wheels, or else from the system.
"""

# In a conda environment this loads conda's libstdc++, so that the system's older one does not take its place.
import numpy  # noqa: F401
from cuda.pathfinder import load_nvidia_dynamic_lib

paths: list[str] = [load_nvidia_dynamic_lib(name).abs_path for name in ("cudart", "nvrtc", "cublas", "cufft")]
