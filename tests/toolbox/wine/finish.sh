#!/bin/sh
# Debian 12's Wine 8 lacks a library that Rust's std imports. Debian 13's is unpacked here, with only
# the libraries that console programs need. tests/wine lays this `usr` over the machine's, in private.
"$(dirname "$0")/../from-debian-13" download wine64 libwine libc6 libgcc-s1 libunwind8 liblzma5 libz-mingw-w64
for package in *.deb; do dpkg -x "$package" .; done
rm ./*.deb

# As the package's own installer does: Wine loads only libraries with this mark from its folder.
zlib=usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll
cp usr/x86_64-w64-mingw32/lib/zlib1.dll "$zlib"
printf 'Wine builtin DLL\0' | dd of="$zlib" bs=1 seek=64 conv=notrunc status=none
