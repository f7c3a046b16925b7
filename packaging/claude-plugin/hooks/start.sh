# shellcheck shell=sh
# Each hook reads this file, and then calls `editgate`.
#
# A plugin runs in every folder that is opened, so the program comes from PATH, never from the
# project, and `--scope user` holds it to trusted repositories that have no wiring of their own.

editgate() {
  unset -f editgate
  if ! program=$(command -v editgate); then
    case $* in *--wake*) cat >/dev/null ;; *) say_not_installed "$(cat)" ;; esac
    exit 0
  fi
  # Behind a global npm install's launcher is the native binary.
  for native in "${program%/*}"/../lib/node_modules/editgate/node_modules/editgate-*/bin/editgate; do
    [ -x "$native" ] && program=$native
  done
  # An editgate that does not know this flag would take the event for a second Stop.
  case $* in *--wake*) "$program" hook --help | grep -q -e --wake || exit 0 ;; esac
  exec "$program" "$@"
}

say_not_installed() {
  # A project's own wiring may well find an editgate, and speaks for itself if not.
  grep -qs 'editgate hook' "${CLAUDE_PROJECT_DIR:-.}"/.claude/settings*.json && return
  case $1 in *'"SessionStart"'* | *'"Stop"'*)
    echo "{\"systemMessage\":\"editgate is not installed, so nothing is checked. Build it from its source, and put it on PATH.\"}"
    ;;
  esac
}
