# This hook is in the place of the one that Git LFS would install, so it does that one's work.
if [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ] || git config lfs.storage >/dev/null; then
  if command -v git-lfs >/dev/null; then
    git lfs pre-push "$@"
  else
    echo "git-lfs is not installed, so no large file of this push is uploaded." >&2
  fi
fi
