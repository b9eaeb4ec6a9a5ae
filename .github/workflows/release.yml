# Tests and builds the packages on each system, and keeps them as the run's artifacts. It publishes nothing.
name: release

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  all-checks:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The compatibility checks build the first release.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: browser-actions/setup-chrome@v1
        id: chrome
      - run: sudo ln -sf "$CHROME" /usr/local/bin/chromium
        env:
          CHROME: ${{ steps.chrome.outputs.chrome-path }}
      - run: .ci/run

  packages:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, builds: "linux-x64 linux-arm64 linux-x64-musl", runs: linux-x64 }
          - { system: macos-15, builds: "darwin-arm64 darwin-x64", runs: darwin-arm64 }
          - { system: windows-2025, builds: win32-x64, runs: win32-x64 }
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: runner.os == 'macOS'
        run: rustup target add x86_64-apple-darwin
      - run: cargo test
      - run: .ci/dist ${{ matrix.builds }}
      - run: python .ci/dist.d/check.py ${{ matrix.runs }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runs }}
          path: target/dist
