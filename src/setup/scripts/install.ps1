# Runs the command in .editgate/install-with, once in a conversation. Returns what to say if that fails.
function Install-Editgate([string] $from, [string] $event_text, [int] $seconds) {
  'The command in .editgate/install-with did not install it; see .editgate/install.log in your home folder.'
  $root = $from
  while ($root -and -not [IO.File]::Exists("$root/.editgate/install-with")) { $root = [IO.Path]::GetDirectoryName($root) }
  if (-not $root) { return }
  $id = if ($event_text -match '"(session|conversation)_?id": *"([^"]*)"') { $Matches[2] } else { $PID }
  $heading, $log = "== Conversation $id in $root", "$HOME/.editgate/install.log"
  $null = [IO.Directory]::CreateDirectory("$HOME/.editgate")
  $file, $end = $null, [DateTime]::UtcNow.AddSeconds($seconds)
  # Other hooks and conversations may be starting too. The log is the lock.
  while (-not $file) {
    try { $file = [IO.File]::Open($log, 'OpenOrCreate', 'ReadWrite', 'None') }
    catch [IO.IOException] { if ([DateTime]::UtcNow -gt $end) { return } else { Start-Sleep 1 } }
    catch { return }
  }
  $writer = [IO.StreamWriter]::new($file)
  try {
    if ((Find-Editgate $from) -or [IO.StreamReader]::new($file).ReadToEnd().Contains("$heading`n")) { return }
    $writer.Write("$heading`n")
    $start = [Diagnostics.ProcessStartInfo]@{
      FileName = if ($IsCoreCLR) { "$PSHOME/pwsh" } else { "$PSHOME/powershell" }
      Arguments = '-NoProfile -NonInteractive -ExecutionPolicy Bypass -Command "iex $env:EDITGATE_INSTALL; exit $LASTEXITCODE"'
      WorkingDirectory = $root
      UseShellExecute = $false
      RedirectStandardInput = $true
      RedirectStandardOutput = $true
      RedirectStandardError = $true
    }
    $start.EnvironmentVariables['EDITGATE_INSTALL'] = [IO.File]::ReadAllText("$root/.editgate/install-with")
    $job = [Diagnostics.Process]::Start($start)
    $job.StandardInput.Close()
    $streams = $job.StandardOutput.ReadToEndAsync(), $job.StandardError.ReadToEndAsync()
    if ($job.WaitForExit([Math]::Max(0, [int] ($end - [DateTime]::UtcNow).TotalMilliseconds))) {
      $outcome = "Its exit status is $($job.ExitCode)."
    } else {
      $outcome = "It took more than $seconds seconds."
      if ($IsCoreCLR) { $job.Kill($true) } else { $null = taskkill /T /F /PID $job.Id }
    }
    foreach ($stream in $streams) { if ($stream.Wait(1000)) { $writer.Write($stream.Result) } }
    $writer.Write("`n== $outcome`n")
  } catch {
    $writer.Write("== $_`n")
  } finally {
    $writer.Dispose()
  }
}
