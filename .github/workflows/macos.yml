# The only place where the Metal driver meets Apple's compilers. A hosted runner's GPU is virtual
# and of an old family, so a pass here says nothing of speed, nor of lane shuffles.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  verify:
    name: UNDULA_METAL=${{ matrix.metal }}
    runs-on: macos-15
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        metal: ["OFF", "ON"]
    steps:
      - uses: actions/checkout@v4
      - name: Install the libraries
        run: brew install cfitsio cmocka fftw jansson ninja pkgconf
      - name: Build
        run: |
          cmake -S . -B build -G Ninja -DUNDULA_TESTS=ON -DUNDULA_METAL=${{ matrix.metal }}
          ninja -C build undula undula_cli test_runtime_line_fft
      - name: List the devices
        run: build/bin/undula devices
      - name: Verify every backend present
        run: build/bin/undula verify

      # The plain command passes over a backend that is absent; this one fails.
      - name: Verify Metal
        if: ${{ !cancelled() && matrix.metal == 'ON' }}
        env:
          MTL_DEBUG_LAYER: "1"
        run: |
          build/bin/undula verify --backend metal
          build/bin/test_runtime_line_fft metal
      - name: Compile every kernel with Apple's compiler
        if: ${{ !cancelled() && matrix.metal == 'ON' }}
        run: |
          xcrun -sdk macosx metal -v
          python3 -m venv .venv
          .venv/bin/pip install numpy pytest
          .venv/bin/pytest --noconftest -o filterwarnings= tests/drivers/test_metal_lint.py -k apples
