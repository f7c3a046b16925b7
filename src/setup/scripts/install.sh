# Runs the command in .editgate/install-with, once in a conversation, and then looks again.
install_editgate() {
  advice="The command in .editgate/install-with did not install it; see .editgate/install.log in your home folder."
  log=~/.editgate/install.log lock=~/.editgate/install.lock
  id=$(printf '%s\n' "$event" | sed -nE 's/.*"(session|conversation)_?[iI][dD]": *"([^"]*)".*/\2/p')
  { mkdir -p ~/.editgate && touch "$log"; } || return
  # Other hooks and conversations may be starting too.
  until (set -C && echo $$ >"$lock"); do
    [ $((install_within -= 1)) -gt 0 ] || return
    sleep 1
    kill -0 "$(cat "$lock")" || rm -f "$lock"
  done
  find_editgate "$from" || (
    cd "$(dirname "${finder:?}")/.." || exit
    heading="== Conversation ${id:-$$} in $PWD"
    grep -qxF "$heading" "$log" && exit
    exec </dev/null >>"$log"
    printf '%s\n' "$heading"
    # The command and its timer get a process group to end. macOS has no setsid, and dash no jobs.
    setsid=$(command -v setsid) || set -m
    # shellcheck disable=SC2016
    $setsid sh -c 'end() { printf "\n== %s\n" "$1"; kill -s KILL -- -$$ $! $$; }
      { sleep "$1"; end "It took more than $1 seconds."; } &
      sh -c "$2" 2>&1; end "Its exit status is $?."' sh "$install_within" "$(tr -d '\r' <.editgate/install-with)" &
    wait
  )
  rm -f "$lock"
  find_editgate "$from"
} 2>/dev/null
