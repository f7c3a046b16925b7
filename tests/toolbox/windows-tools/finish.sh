#!/bin/sh
# The Windows builds of Python, Node and micromamba, and of the sets `python`, `node` and `claude`.
sets=$(dirname "$0")/..
"$sets/install" wine

for_windows() {
  folder=$1
  shift
  CONDA_OVERRIDE_WIN=10 micromamba create -q -y -p "$PWD/$folder" --platform win-64 --no-pyc \
    --override-channels -c conda-forge "$@"
}
for_windows runtimes python=3.12.14 nodejs=22.22.2
# It doubles `Lib` on a disk that tells them apart.
rm -rf runtimes/lib
for_windows programs micromamba=2.9.0

python3 -m pip download -q --dest wheels --platform win_amd64 --python-version 3.12 --only-binary :all: \
  --no-deps --require-hashes -r "$sets/python/requirements.txt"
python3 -m pip download -q --dest wheels --no-deps colorama==0.4.6 setuptools==80.9.0

for set in node claude; do
  mkdir "$set"
  cp "$sets/$set/package.json" "$sets/$set/package-lock.json" "$set"
  (cd "$set" && npm ci --os=win32 --cpu=x64 --ignore-scripts --no-bin-links --no-audit --no-fund \
    --loglevel=error >/dev/null)
done

# The launchers and the `.cmd` files are made by the Windows installers themselves.
cat >finish.cmd <<'END'
@echo off
set PATH=%CD%\runtimes;%CD%\runtimes\Scripts;%CD%\runtimes\Library\bin;%PATH%
python -m ensurepip --default-pip >nul || exit /b
python -m pip install -q --no-warn-script-location --no-index --find-links wheels black pytest ruff setuptools uv || exit /b
cd node
call npm rebuild --ignore-scripts --offline
END
"$sets/../wine" cmd /c finish.cmd
