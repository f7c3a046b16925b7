# Installs editgate @VERSION@ on Windows, if its archive has the checksum that is written here.
#
#   EDITGATE_INSTALL_DIR   The folder for the program. The default is ~\.local\bin.
#   EDITGATE_DOWNLOAD_URL  A mirror of the folder that holds the archives.

# A block of its own, so that Invoke-Expression leaves the caller's variables as they were.
& {
    $ErrorActionPreference = 'Stop'
    [string] $name = 'editgate-@VERSION@-x86_64-pc-windows-msvc'
    [string] $checksum = '@x86_64-pc-windows-msvc@'

    function Stop-Install([string] $Cause) { throw "editgate was not installed. $Cause" }

    if ($env:OS -ne 'Windows_NT') { Stop-Install 'This script is for Windows. Use install.sh.' }
    [string] $url = if ($env:EDITGATE_DOWNLOAD_URL) { $env:EDITGATE_DOWNLOAD_URL } else { '@URL@' }
    $url = "$($url.TrimEnd('/'))/$name.zip"
    [string] $folder = $env:EDITGATE_INSTALL_DIR
    if (-not $folder) { $folder = [IO.Path]::Combine($HOME, '.local', 'bin') }
    $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($folder)

    try { [byte[]] $archive = [Net.WebClient]::new().DownloadData($url) }
    catch { Stop-Install "$url could not be downloaded. $($_.Exception.GetBaseException().Message)" }
    [IO.MemoryStream] $stream = [IO.MemoryStream]::new($archive)
    [byte[]] $found = [Security.Cryptography.SHA256]::Create().ComputeHash($archive)
    if ([BitConverter]::ToString($found).Replace('-', '') -ne $checksum) {
        Stop-Install "$url does not have the checksum $checksum."
    }

    # .NET's own calls, since several of PowerShell's take brackets in a path for a pattern.
    Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
    [string] $program = [IO.Path]::Combine($folder, 'editgate.exe')
    [string] $spare = [IO.Path]::Combine($folder, ".editgate-$([Guid]::NewGuid())")
    [void] [IO.Directory]::CreateDirectory($folder)
    try {
        [object] $entry = [IO.Compression.ZipArchive]::new($stream).GetEntry("$name/editgate.exe")
        [IO.Compression.ZipFileExtensions]::ExtractToFile($entry, "$spare.new")
        # A program that is running can be renamed, but not replaced or deleted.
        if ([IO.File]::Exists($program)) { [IO.File]::Move($program, "$spare.old") }
        [IO.File]::Move("$spare.new", $program)
    }
    finally {
        [IO.File]::Delete("$spare.new")
        if ([IO.File]::Exists("$spare.old") -and -not [IO.File]::Exists($program)) {
            [IO.File]::Move("$spare.old", $program)
        }
    }
    foreach ($old in [IO.Directory]::GetFiles($folder, '.editgate-*.old')) {
        Remove-Item -LiteralPath $old -Force -ErrorAction Ignore
    }

    "Installed editgate @VERSION@ in $folder."
    if ($env:PATH.Split([IO.Path]::PathSeparator).TrimEnd('\') -notcontains $folder.TrimEnd('\')) {
        "That folder is not on PATH. Add it, so that your agent's hooks find editgate."
    }
}
