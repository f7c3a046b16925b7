editgate() {
  unset -f editgate
  # User-wide wiring must not let a repository that is not trusted supply the program.
  case $* in *"--scope user"*) from= ;; *) from=${CLAUDE_PROJECT_DIR:-$PWD} ;; esac
  if ! find_editgate "$from"; then
    case $* in *--wake*) cat >/dev/null ;; *) say_not_installed "$(cat)" ;; esac
    exit 0
  fi
  # An editgate that does not know this flag would take the event for a second Stop.
  case $* in *--wake*) "$program" hook --help | grep -q -e --wake || exit 0 ;; esac
  exec "$program" "$@"
}

# Answers the event $1 in its client's format, when a conversation starts and when a turn ends.
say_not_installed() {
  text="editgate is not installed, so nothing is checked. HOW_TO_INSTALL"
  case $1 in
  *'"sessionStart"'*) echo "{\"additional_context\":\"Tell the person: $text\"}" ;;
  *'"workspace_roots"'*) echo "{}" ;;
  *'"initialPrompt"'* | *'"stopReason"'*) echo "{\"type\":\"progress\",\"message\":\"$text\"}" ;;
  *'"SessionStart"'* | *'"Stop"'* | *'"AfterAgent"'* | *'"session.'*) echo "{\"systemMessage\":\"$text\"}" ;;
  esac
}
