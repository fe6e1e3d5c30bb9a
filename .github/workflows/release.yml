name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  archive:
    strategy:
      matrix:
        include:
          # A program needs a glibc no older than the one that it was built with. The runner's would rule out Debian 12
          # and Ubuntu 22.04, so Linux is built in a container that has 2.35.
          - { os: ubuntu-latest, container: "buildpack-deps:jammy", name: landfall-linux-x86_64 }
          # For systems with no sound server. It plays through ALSA, and needs libasound to start at all.
          - { os: ubuntu-latest, container: "buildpack-deps:jammy", name: landfall-linux-x86_64-audio, features: audio }
          - { os: windows-latest, name: landfall-windows-x86_64 }
          - { os: macos-latest, name: landfall-macos-arm64 }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      NAME: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v7
      - name: Install rustup, which the container lacks
        if: matrix.container
        run: |
          curl --proto =https --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - if: matrix.features
        run: apt-get update && apt-get install -y libasound2-dev
      - run: cargo install --locked --path game --root staged --features "${{ matrix.features }}"
      - name: Check that Windows needs no Visual C++ Redistributable
        if: runner.os == 'Windows'
        run: |
          if grep -aioE '(vcruntime|msvcp)[0-9_]+\.dll' staged/bin/landfall.exe; then exit 1; fi
      - name: Gather the files, and play the tour from among them
        run: |
          mv staged/bin "$NAME"
          cp -R README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs "$NAME"
          tar -cf - jobs/README.md engine/measure/examples profiles/*.toml profiles/quality profiles/routes profiles/worlds | tar -xf - -C "$NAME"
          cd "$NAME" && ./landfall run tour
      - name: Pack
        run: |
          mkdir archives
          if [ "$RUNNER_OS" = Windows ]; then 7z a "archives/$NAME.zip" "$NAME"; else tar -czf "archives/$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.name }}
          path: archives

  draft:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: archives
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" archives/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
