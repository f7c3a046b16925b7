# Sets $program to the first editgate from the folder $1 up to the repository's root, on PATH, or
# where installers put programs.
find_editgate() {
  folder=$1
  while [ -d "$folder" ]; do
    take "$folder/.venv/bin/editgate" && return
    take "$folder/.venv/Scripts/editgate.exe" && return
    # Beside npm's launcher is the native binary, which starts faster.
    take "$folder"/node_modules/editgate/../editgate-*/bin/editgate* && return
    take "$folder/node_modules/.bin/editgate" && return
    case $folder in /*) parent=${folder%/*} ;; *) parent=${folder%[\\/]*} ;; esac
    if [ -d "$folder/.git" ] || [ "$folder" = "$parent" ]; then break; fi
    folder=$parent
  done
  # `command -v` would cost a process.
  rest=$PATH:~/.local/bin:~/.cargo/bin:
  until take "${rest%%:*}/editgate"; do
    rest=${rest#*:}
    # A shell for Windows may have semicolons between the folders.
    [ -n "$rest" ] || { [ -n "${SYSTEMROOT-${SystemRoot-}}" ] && take "$(command -v editgate.exe)"; return; }
  done
  take "${program%/*}"/../lib/node_modules/editgate/node_modules/editgate-*/bin/editgate || true
}

take() { [ $# = 1 ] && [ -x "$1" ] && [ -f "$1" ] && program=$1; }
