#!/bin/sh
# The folders of Git for Windows, with the brush shell as its `sh`.
set=$(dirname "$0")
"$set/../install" windows-git
"$set/../../../packaging/cross" x86_64-pc-windows-msvc build -q --manifest-path "$set/Cargo.toml" \
  --target-dir "$PWD/build"
cp -al ../windows-git/mingw64 .
mkdir -p bin usr/bin
for name in bin/sh bin/bash usr/bin/sh usr/bin/bash usr/bin/cat; do
  ln build/x86_64-pc-windows-msvc/debug/sh.exe "$name.exe"
done
rm -r build
