# shellcheck shell=bash
# What the scripts share. It moves to the root of the project.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

have() { command -v "$1" >/dev/null; }

for toolkit in "${CUDA_HOME:-}" "${CUDA_PATH:-}" /usr/local/cuda; do
  if ! have nvcc && [[ -x "$toolkit/bin/nvcc" ]]; then PATH="$toolkit/bin:$PATH"; fi
done

if have ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi # It only counts for a new build folder.

# The checks build the host code several ways, but compile each CUDA file once and share one cache of specialised kernels.
if have ccache; then export CMAKE_CUDA_COMPILER_LAUNCHER=ccache CCACHE_DIR=$PWD/build/ccache; fi
export WARPNEST_TEST_CACHE=$PWD/build/test-cache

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

# Sets build_options to those of build/. Any build that has them gets its CUDA objects from the cache.
find_build_options() {
  local architecture
  architecture=$(probe_gpu)
  build_options=(-DCMAKE_BUILD_TYPE=Release "-DCMAKE_PREFIX_PATH=$PWD/.deps/libraries" "-DWARPNEST_WERROR=${WARPNEST_WERROR:-OFF}")
  # With no GPU, one architecture is enough to check the code. CUDAARCHS names others.
  [[ $architecture =~ ^[0-9]+$ ]] || architecture=${CUDAARCHS:-90}
  build_options+=("-DCMAKE_CUDA_ARCHITECTURES=$architecture")
}

# Installs conda-forge packages into a folder. Fails where there is nothing to install them with.
conda_install() {
  local prefix installer
  prefix=$(realpath -m "$1")
  shift
  for installer in micromamba mamba conda; do
    if have $installer; then
      $installer create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
      return
    fi
  done
  return 1
}

# Makes .deps/python, with what building and testing the Python package needs. It sees the machine's own PyTorch, CuPy and JAX.
# Fails unless python3 is 3.11 or later, with its headers and its venv module.
require_python() {
  [[ ! -e .deps/python/ready ]] || return 0
  python3 -c 'import os, sys, sysconfig; sys.exit(sys.version_info < (3, 11) or not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' &&
    python3 -m venv --system-site-packages .deps/python &&
    .deps/python/bin/python -m pip install --quiet 'nanobind>=3.1,<4' cuda-pathfinder 'numpy>=2.1' hypothesis mypy pytest &&
    touch .deps/python/ready
}

# Installs clang and the linters in .deps/lint, and sets clang_flags to what makes that clang use g++'s library.
require_linters() {
  if [[ ! -x .deps/lint/bin/clang-tidy ]] && ! conda_install .deps/lint clang-tools=22 clang=22 shellcheck ruff; then
    echo "clang and the linters come from conda-forge, which needs micromamba, mamba or conda." >&2
    exit 1
  fi
  clang_flags=("--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")" --sysroot=/ "--target=$(g++ -dumpmachine)"
    -Wno-deprecated-declarations) # g++ 12's own stable_sort uses one.
}

# Installs Doxygen and MkDocs in .deps/manual, and puts them on the PATH.
require_manual_tools() {
  local folder=$PWD/.deps/manual
  if [[ ! -e $folder/ready ]]; then
    rm -rf "$folder"
    if ! conda_install "$folder/doxygen" doxygen=1.18; then
      echo "Doxygen comes from conda-forge, which needs micromamba, mamba or conda." >&2
      exit 1
    fi
    python3 -m venv "$folder/python"
    "$folder/python/bin/python" -m pip install --quiet --disable-pip-version-check \
      'mkdocs==1.6.*' 'mkdocs-material==9.*' 'mkdocs-literate-nav==0.6.*' 'mkdocstrings-python==2.*' 'pymdown-extensions==14.*' ruff
    touch "$folder/ready"
  fi
  PATH=$folder/python/bin:$folder/doxygen/bin:$PATH
}

# Installs the last toolkit that compiles for Volta in .deps/cuda-12.9.
require_cuda_12() {
  [[ -x .deps/cuda-12.9/bin/nvcc ]] ||
    conda_install .deps/cuda-12.9 cuda-version=12.9 cuda-nvcc cuda-cudart-dev cuda-nvrtc-dev cuda-nvtx-dev libcublas-dev libcufft-dev
}

# Runs a command with its output in a log, whose end it shows on a failure.
logged() {
  local log=$1
  shift
  mkdir -p "$(dirname "$log")"
  "$@" >"$log" 2>&1 && return
  tail -n 60 "$log" >&2
  echo "That failed. All of its output is in $log." >&2
  return 1
}

# build_variant FOLDER TARGETS CXX_FLAGS [CMAKE_OPTION...] builds for a check, with those flags in place of -O3.
build_variant() {
  local folder=$1 targets=$2 flags=$3
  shift 3
  find_build_options
  logged "$folder/configure.log" cmake -S . -B "$folder" "${build_options[@]}" -DCMAKE_UNITY_BUILD=ON "-DCMAKE_CXX_FLAGS_RELEASE=$flags" "$@"
  # shellcheck disable=SC2086 # There may be several targets.
  logged "$folder/build.log" cmake --build "$folder" --parallel "$(nproc)" --target $targets
}

# build_sanitized KIND TARGETS builds with clang in build/KIND. The fuzzer shares the build of the kind "address".
build_sanitized() {
  local options=(-DWARPNEST_SANITIZE=thread -DWARPNEST_TEST_TAG=threads) level=0
  if [[ $1 == address ]]; then options=("-DWARPNEST_SANITIZE=address,undefined,float-cast-overflow,fuzzer-no-link") level=1; fi
  require_linters
  build_variant "build/$1" "$2" "-O$level -g1 -D_GLIBCXX_ASSERTIONS" "-DCMAKE_CXX_COMPILER=$PWD/.deps/lint/bin/clang++-22" \
    "-DCMAKE_CXX_FLAGS=${clang_flags[*]}" -DCMAKE_C_COMPILER=cc -DWARPNEST_BUILD_EXTRAS=OFF "${options[@]}"
}
