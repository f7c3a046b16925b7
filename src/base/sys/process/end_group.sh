#!/bin/sh
read -r group || exit
if read -r _; then read -r _; elif [ "$1" != 0 ]; then kill -s INT -- "-$group"; fi
exec 3<&1
cat <&3 >/dev/null &
left=$1
while [ "$left" -gt 0 ] && kill -s 0 -- "-$group"; do
  sleep 1
  left=$((left - 1))
done
kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"
