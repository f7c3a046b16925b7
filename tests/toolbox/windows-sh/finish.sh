#!/bin/sh
# The folders of Git for Windows, with the brush shell as its `sh` and uutils as its utilities.
set=$(dirname "$0")
"$set/../install" windows-git
"$set/../../../packaging/cross" x86_64-pc-windows-msvc build -q --manifest-path "$set/Cargo.toml" \
  --target-dir "$PWD/build"
cp -al ../windows-git/mingw64 .
mkdir -p bin usr/bin
program=build/x86_64-pc-windows-msvc/debug/sh.exe
for name in sh bash $(sed -n 's/^ *"\(.*\)" => .*/\1/p' "$set/main.rs"); do
  ln "$program" "usr/bin/$name.exe"
done
ln usr/bin/sh.exe usr/bin/bash.exe bin/
rm -r build
