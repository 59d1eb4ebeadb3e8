# shellcheck shell=bash
# What the scripts share. It moves to the root of the project.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

have() { command -v "$1" >/dev/null; }

for toolkit in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda; do
  if ! have nvcc && [[ -x "$toolkit/bin/nvcc" ]]; then PATH="$toolkit/bin:$PATH"; fi
done

# Names everything that is missing, at once.
require_tools() {
  local missing=()
  have "${CXX:-c++}" || missing+=("a C++20 compiler, such as g++ 12 or later")
  have cmake || missing+=("CMake 3.24 or later")
  have ninja || have make || missing+=("Ninja or Make")
  have nvcc || missing+=("the CUDA Toolkit, 12.8 or later, with nvcc on the PATH or under CUDA_HOME")
  if ((${#missing[@]} > 0)); then
    printf 'warpnest needs %s\n' "${missing[@]}" >&2
    exit 1
  fi
}

# Prints the architecture of the GPU that CUDA would use, such as 90, or why there is none.
probe_gpu() {
  mkdir -p build
  if [[ ! build/gpu_probe -nt scripts/gpu_probe.cpp ]]; then nvcc scripts/gpu_probe.cpp -o build/gpu_probe >&2 || return; fi
  build/gpu_probe
}

# Installs conda-forge packages into a folder. Fails where there is nothing to install them with.
conda_install() {
  local prefix=$PWD/$1 installer
  shift
  for installer in micromamba mamba conda; do
    if have $installer; then
      $installer create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
      return
    fi
  done
  return 1
}
