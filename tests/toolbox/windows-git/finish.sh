#!/bin/sh
# No registry has git for Windows, so it is built from Debian's source package, without networking.
"$(dirname "$0")/../from-debian-13" source --download-only git
mkdir source
tar -xf git_*.orig.tar.xz -C source --strip-components=1
make -s -C source -j 2 uname_S=MINGW uname_R=3 uname_M=x86_64 uname_O=Msys MSYSTEM=MINGW64 prefix=/mingw64 \
  CC=x86_64-w64-mingw32-gcc AR=x86_64-w64-mingw32-ar RC='x86_64-w64-mingw32-windres -O coff' \
  CFLAGS='-O0 -w -pipe' LDFLAGS=-static NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 \
  NO_TCLTK=1 NO_PERL=1 USE_LIBPCRE= USE_GETTEXT_SCHEME= git.exe

mkdir -p mingw64/bin mingw64/libexec/git-core mingw64/share/git-core/templates
mv source/git.exe mingw64/bin/
for name in git git-receive-pack git-upload-pack; do
  ln mingw64/bin/git.exe "mingw64/libexec/git-core/$name.exe"
done
rm -r source git_*
