#!/bin/sh
# LLVM's archiver takes Microsoft's options when it has this name.
ln -s "$PWD"/lib/rustlib/*/bin/llvm-ar bin/llvm-lib

# rustc wants musl's start-up files beside the standard library, though zig links its own.
for cpu in x86_64 aarch64; do
  folder=lib/rustlib/$cpu-unknown-linux-musl/lib/self-contained
  mkdir -p "$folder"
  for name in crt1 crti crtn crtbegin crtbeginS crtend crtendS rcrt1 Scrt1; do
    : >"$folder/$name.o"
  done
done
