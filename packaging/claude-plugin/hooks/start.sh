# shellcheck shell=sh
# Read into the hook's own shell, which saves starting another. Takes `deadline`, in seconds, and
# `speaks`, on the events that should say that editgate is missing.
#
# A plugin runs in every folder that is opened, so the program comes from PATH, never from the
# project, and `--scope user` holds it to trusted repositories that have no wiring of their own.

if program=$(command -v editgate); then
  # Behind a global npm install's launcher is the native binary.
  for native in "${program%/*}"/../lib/node_modules/editgate/node_modules/editgate-*/bin/editgate; do
    [ -x "$native" ] && program=$native
  done
  exec "$program" hook --scope user --deadline "${deadline:?}"
fi

# A client reports a hook that leaves a long event unread as broken.
cat >/dev/null
# A project's own wiring may well find an editgate, and speaks for itself if not.
if [ -n "${speaks-}" ] && ! grep -qs 'editgate wiring' "${CLAUDE_PROJECT_DIR:-.}"/.claude/settings*.json; then
  echo '{"systemMessage":"editgate is not installed, so nothing is checked. Install it with one of: uv tool install editgate, npm install -g editgate, cargo install editgate."}'
fi
exit 0
