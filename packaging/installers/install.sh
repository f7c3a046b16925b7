#!/bin/sh
# Installs editgate @VERSION@, if its archive has the checksum that is written here.
#
#   EDITGATE_INSTALL_DIR   The folder for the program. The default is ~/.local/bin.
#   EDITGATE_DOWNLOAD_URL  A mirror of the folder that holds the archives.
set -eu

fail() {
  printf 'editgate was not installed. %s\n' "$1" >&2
  exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

choose_archive() {
  machine=$(uname -s)-$(uname -m)
  # Under Rosetta, uname names the processor that is imitated.
  if [ "$machine" = Darwin-x86_64 ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
    machine=Darwin-arm64
  fi
  program=editgate format=tar.gz
  case $machine in
  Linux-x86_64) target=x86_64-unknown-linux-musl checksum=@x86_64-unknown-linux-musl@ ;;
  Linux-aarch64) target=aarch64-unknown-linux-musl checksum=@aarch64-unknown-linux-musl@ ;;
  Darwin-x86_64) target=x86_64-apple-darwin checksum=@x86_64-apple-darwin@ ;;
  Darwin-arm64) target=aarch64-apple-darwin checksum=@aarch64-apple-darwin@ ;;
  *_NT-*-x86_64 | *_NT-*-aarch64)
    target=x86_64-pc-windows-msvc checksum=@x86_64-pc-windows-msvc@
    program=editgate.exe format=zip
    ;;
  *) fail "There is no build for $machine, so it has to be compiled with cargo." ;;
  esac
  name=editgate-@VERSION@-$target
}

download() {
  if has curl; then
    curl --fail --silent --show-error --location --connect-timeout 30 "$1"
  elif has wget; then
    wget -q -T 30 -O - "$1"
  else
    fail "It needs curl or wget."
  fi
}

sha256() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "It needs sha256sum or shasum."
  fi
}

unpack() {
  case $format in
  zip) unzip -p "$1" "$name/$program" ;;
  *) tar -xzOf - "$name/$program" <"$1" ;;
  esac
}

main() {
  [ $# = 0 ] || fail "It takes no arguments. EDITGATE_INSTALL_DIR chooses the folder."
  choose_archive
  url=${EDITGATE_DOWNLOAD_URL:-@URL@}
  url=${url%/}/$name.$format
  folder=${EDITGATE_INSTALL_DIR:-$HOME/.local/bin}
  case $folder in /* | ?:*) ;; *) folder=$PWD/$folder ;; esac

  # Beside the program, so that one rename replaces it, even while it runs.
  work=$(mkdir -p "$folder" && mktemp -d "$folder/.editgate.XXXXXX") ||
    fail "$folder cannot be written to."
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM

  download "$url" >"$work/archive" || fail "$url could not be downloaded."
  found=$(sha256 <"$work/archive")
  [ "${found%% *}" = "$checksum" ] || fail "$url does not have the checksum $checksum."
  unpack "$work/archive" >"$work/$program" || fail "$url could not be unpacked."
  chmod 755 "$work/$program"
  "$work/$program" --version >/dev/null || fail "The build for $target does not run here."
  [ ! -d "$folder/$program" ] || fail "$folder/$program is a folder."
  mv -f "$work/$program" "$folder/$program"

  printf 'Installed editgate @VERSION@ in %s.\n' "$folder"
  case :$PATH: in
  *:"${folder%/}":* | *:"${folder%/}"/:*) ;;
  *) echo "That folder is not on PATH. Add it, so that your agent's hooks find editgate." ;;
  esac
}

# On the last line, so that a download of this script that is cut short does nothing.
main "$@"
