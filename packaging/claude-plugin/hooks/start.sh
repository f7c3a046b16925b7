# shellcheck shell=sh
# Each hook reads this file, and then calls `editgate`. Below the blank line it is a copy of
# ~/.editgate/find.sh, as `editgate init --scope user` writes it; a test compares the two.

editgate() {
  unset -f editgate
  # User-wide wiring must not let a repository that is not trusted supply the program.
  case $* in *"--scope user"*) from= ;; *) from=${CLAUDE_PROJECT_DIR:-$PWD} ;; esac
  if find_editgate "$from"; then
    # An editgate that does not know this flag would take the event for a second Stop.
    case $* in *--wake*) "$program" hook --help | grep -q -e --wake || exit 0 ;; esac
    exec "$program" "$@"
  fi
  event=$(cat)
  advice="Install the project's development dependencies, or build editgate from its source and put it on PATH."
  if [ -n "${install_within-}" ] && install_editgate; then
    printf '%s\n' "$event" | "$program" "$@"
    exit 0
  fi
  case $* in
  *--wake*) ;;
  # A project's own wiring may well find an editgate, and speaks for itself if not.
  *"claude --scope user"* | "hook --scope user"*)
    grep -qsE 'agent claude (--scope local )?--deadline' "${CLAUDE_PROJECT_DIR:-.}"/.claude/settings*.json || say_not_installed
    ;;
  *) say_not_installed ;;
  esac
  exit 0
}

# Answers the event in its client's format, when a conversation starts and when a turn ends.
say_not_installed() {
  text="editgate is not installed, so nothing is checked. $advice"
  case $event in
  *'"sessionStart"'*) echo "{\"additional_context\":\"Tell the person: $text\"}" ;;
  *'"workspace_roots"'*) echo "{}" ;;
  *'"initialPrompt"'* | *'"stopReason"'*) echo "{\"type\":\"progress\",\"message\":\"$text\"}" ;;
  *'"SessionStart"'* | *'"Stop"'* | *'"AfterAgent"'* | *'"session.'*) echo "{\"systemMessage\":\"$text\"}" ;;
  esac
}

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
