//! The installers, and what mise and Homebrew are given.

use std::fs;

use super::builds::VERSION;
use super::release::{LINUX, LINUX_ARM, MAC_ARM, MAC_INTEL, WINDOWS, release};
use super::team::{machine, sh, succeed, works_from};
use crate::support::{Ran, Sandbox, assert_has, assert_lacks, finish, link, toolbox};

/// A folder that shells and patterns could misread.
const FOLDER: &str = "../my [new] $tools é";

fn new_machine() -> Sandbox {
    machine().with_env("ADDRESS", &release().address).with_env("DIST", &release().dist)
}

fn names_in(machine: &Sandbox, folder: &str) -> Vec<String> {
    let entries = machine.path(folder).read_dir().unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_script_takes_a_new_machine_to_a_block_and_a_pass() {
    let machine = new_machine();
    let said = sh(&machine, "curl -fsS $ADDRESS/install.sh | sh");
    assert_has(&said, "not on PATH");
    let bin = machine.home.join(".local/bin");
    works_from(&bin);

    let machine = machine.with_path(&bin);
    assert_lacks(&sh(&machine, "\"$DIST/install.sh\""), "not on PATH");
    assert_eq!(names_in(&machine, "../home/.local/bin"), ["editgate"]);
}

/// Tries a download that is damaged and one that is missing, and then the right one.
#[track_caller]
fn replaces_only_with_a_whole_archive(program: &str, target: &str, install: fn(&Sandbox) -> Ran) {
    let mut machine = new_machine().with_env("EDITGATE_INSTALL_DIR", FOLDER);
    let installed = format!("{FOLDER}/{program}");
    machine.write(&installed, "earlier");
    for (mirror, cause) in [("damaged", "does not have the checksum"), ("gone", "could not be")] {
        machine =
            machine.with_env("EDITGATE_DOWNLOAD_URL", format!("{}/{mirror}", release().address));
        let ran = install(&machine);
        assert_eq!(ran.code, 1, "{ran:?}");
        assert_has(&ran.stderr, cause);
        assert_eq!(machine.read(&installed), "earlier");
        assert_eq!(names_in(&machine, FOLDER), [program]);
    }
    let mirror = format!("file://{}/", release().dist.display());
    for mirror in [&mirror, ""] {
        machine = machine.with_env("EDITGATE_DOWNLOAD_URL", mirror);
        let ran = install(&machine);
        assert_eq!((ran.code, &*ran.stderr), (0, ""));
        assert_eq!(names_in(&machine, FOLDER), [program]);
    }
    let expected = release().unpack(target, &machine);
    succeed(machine.command("cmp").arg(expected).arg(installed));
}

/// Runs the script with bash as `sh`, and only these programs and the usual ones of a Mac.
fn install_with(machine: &Sandbox, programs: &[&str]) -> Ran {
    toolbox("macos-debian");
    let bin = tempfile::tempdir().unwrap();
    link(&toolbox("macos-bash").join("bin/bash"), &bin.path().join("sh"));
    for name in ["bsdtar", "chmod", "mkdir", "mktemp", "mv", "rm"].iter().chain(programs) {
        let found = sh(machine, &format!("command -v {name}"));
        link(found.trim_end().as_ref(), &bin.path().join(name.trim_start_matches("bsd")));
    }
    let mut shell = machine.command(bin.path().join("sh"));
    shell.env("PATH", bin.path()).env("BASH_COMPAT", "3.2");
    finish(shell.arg(release().dist.join("install.sh")), b"")
}

#[test]
#[ignore = "needs real tools"]
fn heavy_with_the_tools_of_a_mac_the_script_installs_only_a_whole_archive() {
    replaces_only_with_a_whole_archive("editgate", LINUX, |machine| {
        install_with(machine, &["curl", "shasum", "uname"])
    });
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_script_chooses_each_machines_archive_and_keeps_none_that_cannot_run() {
    let refused = |target| format!("The build for {target} does not run here.");
    for (system, cpu, is_arm_mac, said) in [
        ("Linux", "aarch64", "", refused(LINUX_ARM)),
        ("Darwin", "arm64", "1", refused(MAC_ARM)),
        ("Darwin", "x86_64", "1", refused(MAC_ARM)),
        ("Darwin", "x86_64", "", refused(MAC_INTEL)),
        ("MINGW64_NT-10.0-26100", "x86_64", "", refused(WINDOWS)),
        ("FreeBSD", "amd64", "", "There is no build for FreeBSD-amd64".into()),
    ] {
        let machine = new_machine();
        machine.script("bin/uname", &format!("[ $1 = -s ] && echo {system} || echo {cpu}"));
        machine.script("bin/sysctl", &format!("echo {is_arm_mac}"));
        let bin = machine.path("bin");
        let machine = machine.with_path(&bin);
        let ran = install_with(&machine, &["wget", "sha256sum", "uname", "sysctl", "unzip"]);
        assert_eq!(ran.code, 1, "{ran:?}");
        assert_has(&ran.stderr, &said);
        assert_eq!(sh(&machine, "find ~ -name '*editgate*'"), "");
    }
}

#[test]
#[ignore = "needs real tools"]
fn heavy_powershell_installs_only_a_whole_archive() {
    replaces_only_with_a_whole_archive("editgate.exe", WINDOWS, |machine| {
        let set = toolbox("wiring-powershell");
        let mut powershell = machine.command(set.join("bin/pwsh"));
        powershell.env("DOTNET_ROOT", set.join("lib/dotnet")).env("OS", "Windows_NT");
        powershell.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        let line = "$ErrorView = 'NormalView'; irm $env:ADDRESS/install.ps1 | iex";
        finish(powershell.args(["-NoProfile", "-Command", line]), b"")
    });
}

#[test]
#[ignore = "needs real tools"]
fn heavy_mise_installs_it_and_checks_the_checksum() {
    let address = &release().address;
    // Whatever else mise would ask for goes to the same server, which does not have it.
    let machine = new_machine()
        .with_path(&toolbox("env-native").join("bin"))
        .with_env("MISE_USE_VERSIONS_HOST", "0")
        .with_env("ALL_PROXY", address)
        .with_env("NO_PROXY", "127.0.0.1");
    let settings = fs::read_to_string(release().dist.join("editgate.mise.toml")).unwrap();
    machine.write("mise.toml", settings.replace(address, &format!("{address}/damaged")));
    let ran = machine.shell("mise trust && mise install");
    assert_has(&ran.stderr.to_lowercase(), "checksum mismatch");
    machine.write("mise.toml", settings);
    let version = sh(&machine, "mise trust && mise install && mise exec -- editgate --version");
    assert_eq!(version, format!("editgate {VERSION}\n"));
}

/// No registry has Homebrew, so its formula is only read.
#[test]
#[ignore = "needs real tools"]
fn heavy_homebrew_and_mise_are_given_each_archive_with_its_own_checksum() {
    let machine = new_machine();
    toolbox("debian");
    sh(&machine, "ruby -wc \"$DIST/editgate.rb\"");
    for (file, targets) in [
        ("editgate.rb", &[MAC_ARM, MAC_INTEL, LINUX_ARM, LINUX][..]),
        ("editgate.mise.toml", &[LINUX, LINUX_ARM, MAC_INTEL, MAC_ARM, WINDOWS]),
    ] {
        let text = fs::read_to_string(release().dist.join(file)).unwrap();
        let lines = Vec::from_iter(text.lines().map(str::trim));
        let downloads = Vec::from_iter(lines.windows(2).filter(|it| it[0].starts_with("url ")));
        assert_eq!(downloads.len(), targets.len());
        for (lines, target) in downloads.into_iter().zip(targets) {
            assert_has(lines[0], target);
            let url = lines[0].split('"').nth(1).unwrap();
            assert_has(lines[1], &sh(&machine, &format!("curl -fsS {url} | sha256sum"))[..64]);
        }
    }
}

#[cfg(unix)]
#[test]
fn an_address_that_a_script_could_misread_is_refused() {
    let place = Sandbox::without_git();
    for (url, cause) in [("", "need a --url"), ("https://example.com/$(id)", "special characters")]
    {
        let mut build = place.command("sh");
        build.arg(crate::support::repository("packaging/build"));
        let ran = finish(build.args(["--all-targets", "--url", url, "installers"]), b"");
        assert_eq!(ran.code, 2, "{ran:?}");
        assert_has(&ran.stderr, cause);
    }
}
