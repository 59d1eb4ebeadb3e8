# Each job is one step of .ci/run. None needs a GPU.
name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.steps }}
    runs-on: ubuntu-24.04
    container: nvidia/cuda:13.0.0-devel-ubuntu24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        steps: [test demo, lint, manual, sanitize, fuzz, check-consumers, check-wheel, check-volta]
    steps:
      - run: apt-get update && apt-get install -y bzip2 cmake curl git python3
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run ${{ matrix.steps }}
