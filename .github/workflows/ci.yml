name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: tests/run

  # What the tests leave out: the workflows themselves, and the builds that play through ALSA or read no gamepads.
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: docker://rhysd/actionlint:1.7.12
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: sudo apt-get update && sudo apt-get install -y libasound2-dev
      - run: cargo clippy --locked -p landfall-audio --features audio --all-targets -- -D warnings
      - run: cargo clippy --locked -p landfall --no-default-features -- -D warnings

  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - name: Build the pull request's base
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git fetch --depth 1 origin "$BASE"
          git checkout --detach "$BASE"
          cargo build --locked --release
          cp target/release/landfall "$RUNNER_TEMP/landfall-base"
          git checkout --detach "$GITHUB_SHA"
      - run: cargo build --locked --release
      - name: Check against the baseline
        run: target/release/landfall gate --out gate/baseline
      - name: Race the base
        if: github.event_name == 'pull_request'
        # Status 4 means that the base could not play the same routes in the same world: the change is to those or
        # to the format of the race, or the base itself is broken. The verdict below says which.
        run: |
          status=0
          target/release/landfall gate --against "$RUNNER_TEMP/landfall-base" --out gate/race || status=$?
          if [ "$status" -eq 4 ]; then echo "::warning::The base could not be raced"; else exit "$status"; fi
      - name: Show the verdict
        if: ${{ !cancelled() }}
        run: cat gate/*/gate.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: gate
