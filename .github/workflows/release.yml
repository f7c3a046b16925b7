# Builds every package, and for a tag attaches them to a draft release. It uploads to no registry.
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

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      TRIPLE: ${{ matrix.target }}
      # So that no Visual C++ runtime has to be installed.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TRIPLE//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: rustup target add "$TRIPLE"
      - run: pip install --require-hashes -r tests/toolbox/packagers/requirements.txt
      - run: packaging/build --target "$TRIPLE" archive wheel
      - name: Install the wheel and run it
        run: |
          pip install --no-index --only-binary :all: --find-links target/dist editgate
          editgate --version
      - name: Prove that the binary is static
        if: runner.os == 'Linux'
        run: |
          tar -xzf target/dist/*.tar.gz -C "$RUNNER_TEMP"
          file "$RUNNER_TEMP"/editgate-*/editgate | grep -E 'static(ally|-pie) linked'
      - uses: actions/upload-artifact@v4
        with:
          name: build-${{ matrix.target }}
          path: target/dist
          if-no-files-found: error

  gather:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: build-*
          merge-multiple: true
          path: target/dist
      - name: Read the version
        run: |
          version=$(cargo pkgid | sed 's/.*[#@]//')
          echo "VERSION=$version" >>"$GITHUB_ENV"
          if [ "$GITHUB_REF_TYPE" = tag ] && [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but Cargo.toml says $version." >&2
            exit 1
          fi
      - name: Pack the npm packages from the archives' binaries
        run: |
          builds=()
          for archive in target/dist/*.tar.gz; do
            name=$(basename "$archive" .tar.gz)
            tar -xzf "$archive" -C "$RUNNER_TEMP"
            binary=$(find "$RUNNER_TEMP/$name" -name editgate -o -name editgate.exe)
            builds+=("${name#"editgate-$VERSION-"}" "$binary")
          done
          node packaging/npm/pack.mjs "$VERSION" target/dist "${builds[@]}"
      - run: packaging/build crate
      - run: sha256sum editgate* >SHA256SUMS
        working-directory: target/dist
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/dist
      - name: Draft the release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          awk -v version="$VERSION" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md |
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file - target/dist/*
