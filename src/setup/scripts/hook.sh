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
  advice="HOW_TO_INSTALL"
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
