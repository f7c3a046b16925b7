# Sets $program to the first editgate from the folder $1 up to the repository's root, or on PATH.
find_editgate() {
  folder=$1
  while [ -d "$folder" ]; do
    take "$folder/.venv/bin/editgate" && return
    take "$folder/.venv/Scripts/editgate.exe" && return
    # Beside npm's launcher is the native binary, which starts faster.
    take "$folder"/node_modules/editgate/../editgate-*/bin/editgate* && return
    take "$folder/node_modules/.bin/editgate" && return
    if [ -d "$folder/.git" ] || [ "$folder" = "${folder%/*}" ]; then break; fi
    folder=${folder%/*}
  done
  program=$(command -v editgate) || return
  take "${program%/*}"/../lib/node_modules/editgate/node_modules/editgate-*/bin/editgate || true
}

take() { [ $# = 1 ] && [ -x "$1" ] && program=$1; }
