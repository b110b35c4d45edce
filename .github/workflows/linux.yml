# Each job is one `./dev` command, which installs what it needs, in a bare Debian.
name: Linux

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  dev:
    name: ./dev ${{ matrix.command }}
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # The tests on ranks make a network namespace, and the leak checker traces its own process.
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN --cap-add SYS_PTRACE --shm-size 1g
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        command: [test, lint, dist, clang, neon]
    steps:
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ./dev ${{ matrix.command }}
      - if: matrix.command == 'dist'
        uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
