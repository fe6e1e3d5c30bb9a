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
          # The oldest image, since the program needs a C library no older than the one that it was built with.
          - { os: ubuntu-22.04, name: landfall-linux-x86_64 }
          # This one needs libasound to start at all, which servers and containers lack.
          - { os: ubuntu-22.04, name: landfall-linux-x86_64-audio, features: audio }
          - { os: windows-latest, name: landfall-windows-x86_64 }
          - { os: macos-latest, name: landfall-macos-arm64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      NAME: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - if: matrix.features == 'audio'
        run: sudo apt-get update && sudo apt-get install -y libasound2-dev
      - run: cargo install --locked --path game --root staged --features "${{ matrix.features }}"
      - name: Gather the files, and play the tour from among them
        run: |
          mv staged/bin "$NAME"
          cp -R README.md LICENSE-APACHE LICENSE-MIT docs "$NAME"
          tar -cf - jobs/README.md profiles/*.toml profiles/quality profiles/routes profiles/worlds | tar -xf - -C "$NAME"
          cd "$NAME" && ./landfall run tour
      - name: Pack
        run: |
          mkdir archives
          if [ "$RUNNER_OS" = Windows ]; then 7z a "archives/$NAME.zip" "$NAME"; else tar -czf "archives/$NAME.tar.gz" "$NAME"; fi
      - uses: actions/upload-artifact@v4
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
      - uses: actions/download-artifact@v4
        with:
          path: archives
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" archives/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
