# Each hook reads this file, and then calls `editgate`. Below the blank line it is a copy of
# ~/.editgate/find.ps1, as `editgate init --scope user` writes it; a test compares the two.

function editgate {
  # User-wide wiring must not let a repository that is not trusted supply the program.
  $project = if ($env:CLAUDE_PROJECT_DIR) { $env:CLAUDE_PROJECT_DIR } else { $PWD.ProviderPath }
  $from = if ("$args" -notlike '*--scope user*') { $project }
  $program = Find-Editgate $from
  # Cursor pipes the event into the line, and the others leave it on stdin.
  $text = if ($piped) { Repair-Text "$piped" }
  if (-not $program) {
    if (-not $text) { $text = [IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd() }
    $advice = 'Install the project''s development dependencies, or build editgate from its source and put it on PATH.'
    if ($install_within) {
      $advice = Install-Editgate $from $text $install_within
      $program = Find-Editgate $from
    }
  }
  if (-not $program) {
    # A project's own wiring may well find an editgate, and speaks for itself if not.
    $settings = "$project/.claude/settings.json", "$project/.claude/settings.local.json"
    $is_spare = "$args" -match '(hook|claude) --scope user' -and
      "$(Get-Content -LiteralPath $settings -ErrorAction Ignore)" -match 'agent claude (--scope local )?--deadline'
    if (-not $is_spare -and $args -notcontains '--wake') { Write-NotInstalled $text $advice }
    exit 0
  }
  # An editgate that does not know this flag would take the event for a second Stop.
  if ($args -contains '--wake' -and "$('' | & $program hook --help)" -notlike '*--wake*') { exit 0 }
  $global:OutputEncoding = [Text.UTF8Encoding]::new()
  if ($text) { $text | & $program @args } else { & $program @args }
  exit $LASTEXITCODE
}

# The first editgate from this folder up to the repository's root, on PATH, or where installers put programs.
function Find-Editgate([string] $folder) {
  $exe, $launcher, $scripts = if ($IsLinux -or $IsMacOS) { '', '', 'bin' } else { '.exe', '.cmd', 'Scripts' }
  # Beside npm's launcher is the native binary, which starts faster.
  function Get-Native([string] $modules) {
    if (-not [IO.Directory]::Exists($modules)) { return }
    foreach ($package in [IO.Directory]::GetDirectories($modules, 'editgate-*')) { "$package/bin/editgate$exe" }
  }
  while ($folder) {
    $native = if ([IO.Directory]::Exists("$folder/node_modules/editgate")) { Get-Native "$folder/node_modules" }
    foreach ($path in @("$folder/.venv/$scripts/editgate$exe") + $native + "$folder/node_modules/.bin/editgate$launcher") {
      if ([IO.File]::Exists($path)) { return $path }
    }
    if ([IO.Directory]::Exists("$folder/.git")) { break }
    $folder = [IO.Path]::GetDirectoryName($folder)
    # Anyone may write to the top of a drive.
    if ($folder -eq [IO.Path]::GetPathRoot("$folder/")) { break }
  }
  # Not npm's editgate.ps1, which the execution policy may forbid.
  foreach ($bin in @($env:PATH -split [IO.Path]::PathSeparator) + "$HOME/.local/bin" + "$HOME/.cargo/bin") {
    if (-not $bin) { continue }
    foreach ($path in @(Get-Native "$bin/node_modules/editgate/node_modules") + "$bin/editgate$exe" + "$bin/editgate$launcher") {
      if ([IO.File]::Exists($path)) { return $path }
    }
  }
}

# Windows PowerShell reads Cursor's UTF-8 file in the system's code page, which this undoes.
function Repair-Text([string] $text) {
  $page = [Text.Encoding]::Default
  $bytes = $page.GetBytes($text)
  if (-not $page.GetString($bytes).Equals($text)) { return $text }
  try { [Text.UTF8Encoding]::new($false, $true).GetString($bytes) } catch { $text }
}

# Answers the event in its client's format, when a conversation starts and when a turn ends.
function Write-NotInstalled([string] $event_text, [string] $advice) {
  $text = "editgate is not installed, so nothing is checked. $advice"
  switch -Regex -CaseSensitive ($event_text) {
    '"sessionStart"' { return "{`"additional_context`":`"Tell the person: $text`"}" }
    '"workspace_roots"' { return '{}' }
    '"initialPrompt"|"stopReason"' { return "{`"type`":`"progress`",`"message`":`"$text`"}" }
    '"SessionStart"|"Stop"|"AfterAgent"|"session\.' { return "{`"systemMessage`":`"$text`"}" }
  }
}
