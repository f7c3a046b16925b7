# Builds every package on Linux, and tries each on its own system. For a tag, it then attaches them to
# a draft release. It uploads to no registry.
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
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Read the version
        id: version
        run: |
          version=$(cargo pkgid | sed 's/.*[#@]//')
          echo "version=$version" >>"$GITHUB_OUTPUT"
          if [ "$GITHUB_REF_TYPE" = tag ] && [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "The tag is $GITHUB_REF_NAME, but Cargo.toml says $version." >&2
            exit 1
          fi
      - name: Install the Debian packages, which needs root
        run: mkdir .toolbox && sudo tests/toolbox/install cross-windows
      - name: Build
        env:
          VERSION: ${{ steps.version.outputs.version }}
        run: |
          url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/v$VERSION
          packaging/build --all-targets --url "$url" crate archive wheel npm installers
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/dist
          if-no-files-found: error

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    env:
      EDITGATE_INSTALL_DIR: installed
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: dist
      - name: Run the installer for sh
        if: runner.os != 'Windows'
        run: EDITGATE_DOWNLOAD_URL=file://$PWD/dist sh dist/install.sh
      - name: Run the installer for PowerShell
        if: runner.os == 'Windows'
        shell: powershell
        run: |
          $env:EDITGATE_DOWNLOAD_URL = ([uri] "$PWD\dist").AbsoluteUri
          .\dist\install.ps1
      - name: Take a project to a block and a pass
        run: |
          PATH=$PWD/installed:$PATH
          git init -q project && cd project
          editgate init --gate "git add mended"
          editgate doctor
          stop() { echo '{"hook_event_name":"Stop","session_id":"try"}' | editgate hook; }
          stop | grep '"decision":"block"'
          touch mended
          test -z "$(stop)"
      - name: Install the wheel and run it
        run: |
          pip install --no-index --only-binary :all: --find-links dist editgate
          editgate --version

  draft:
    if: github.ref_type == 'tag'
    needs: [build, try]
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
          name: packages
          path: target/dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ needs.build.outputs.version }}
        run: |
          awk -v version="$VERSION" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md |
            gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file - target/dist/*
