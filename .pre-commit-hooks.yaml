# `language: python` builds the wheel from this repository. With `language: system` in your own
# configuration, the editgate on PATH runs instead.

- id: editgate-fix
  name: editgate fix
  description: Run the project's formatters and linters' fixes on the staged files.
  language: python
  entry: editgate fix
  types: [text]
  stages: [pre-commit, pre-merge-commit, manual]
  # editgate runs files side by side itself.
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: editgate-check
  name: editgate check
  description: Report what the formatters and linters would, and write nothing.
  language: python
  entry: editgate check --no-gates
  types: [text]
  stages: [pre-commit, pre-merge-commit, manual]
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: editgate-pre-push
  name: editgate pre-push
  description: Run the tools and the gates on the commit that is being pushed.
  language: python
  # The runner keeps git's stdin to itself, so the line for the ref is put together again.
  entry: >-
    sh -c 'commit=$(git rev-parse "${PRE_COMMIT_TO_REF:-${PRE_COMMIT_LOCAL_BRANCH:-HEAD}}") &&
    known=${PRE_COMMIT_FROM_REF:-0000000000000000000000000000000000000000} &&
    echo "HEAD $commit ${PRE_COMMIT_REMOTE_BRANCH:-HEAD} $known" |
    editgate pre-push "${PRE_COMMIT_REMOTE_NAME:-origin}"'
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
