#!/bin/sh
# Runs a command in surroundings that are as near to a Mac's as Linux can make them. It has to be the
# first process of new mount and process namespaces, so that all of it ends with the command.
#
#     enter.sh EMPTY-FOLDER FOLDER-OF-BASH COMMAND...
set -eu
[ $$ = 1 ]
cd "$1"
bash=$2
shift 2
mkdir bin disk proc states

# A disk that ignores case, and a temporary folder on it that is reached through a link.
truncate -s 4G image
mkntfs --fast --force --quiet image 2>/dev/null
lowntfs-3g -o ignore_case,permissions image disk
mkdir -m 1777 disk/private
ln -s disk/private temporary
export TMPDIR="$PWD/temporary/"
# While a file on that disk is replaced, a reader can find none. That never happens on a Mac, and
# editgate's records rely on it.
export EDITGATE_TEST_STATES="$PWD/states"

# No /proc. Only `self` stays, for /dev/fd and a program's own path, which a Mac gives in other ways.
mount -t proc proc proc
mount -t tmpfs tmpfs /proc
ln -s "$PWD/proc/self" /proc/self
# Linux's ps and sysctl read their answers there.
mkdir -p /proc/sys/hw
echo $((8 << 30)) >/proc/sys/hw/memsize
cat >bin/ps <<END
#!/bin/sh
exec unshare --mount-proc $(command -v ps) "\$@"
END
chmod +x bin/ps

ln -s "$(command -v bsdtar)" bin/tar
ln -s "$(command -v original-awk)" bin/awk
ln -s "$bash/bash" bin/bash
export PATH="$PWD/bin:$PATH"
mount --bind "$bash/bash" "$(readlink -f /bin/sh)"

# The shell stays, to collect orphans as the system's first process does.
prlimit --nofile=256: "$@"
