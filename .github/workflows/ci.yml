name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      # The runner has no GPU, so the CUDA code is only compiled.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: >
          micromamba create --yes --prefix /opt/cuda --override-channels --channel conda-forge
          cuda-version=13.0 cuda-nvcc-impl cuda-cccl cuda-cudart-static cuda-driver-dev
          cuda-nvtx-dev libcublas-dev
      - run: |
          git config --global --add safe.directory "$PWD"
          PATH=$PATH:/opt/cuda/bin .ci/run
