//! The program of each released target.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::builds::VERSION;
use super::release::{LINUX, LINUX_ARM, MAC_ARM, MAC_INTEL, WINDOWS, bsdtar, release};
use super::rerun::pass_under;
use super::team::{sh, succeed};
use crate::support::{EDITGATE, Sandbox, assert_has, assert_lacks, toolbox};

/// What LLVM reads in the target's program.
fn headers(target: &str) -> String {
    let place = Sandbox::without_git();
    let program = release().unpack(target, &place);
    let reader = toolbox("cross").join("lib/rustlib/x86_64-unknown-linux-gnu/bin/llvm-objdump");
    succeed(place.command(reader).arg("--private-headers").arg(program))
}

#[test]
#[ignore = "needs real tools"]
fn heavy_each_program_is_for_its_processor_and_needs_nothing_installed() {
    for (target, format) in [(LINUX, "elf64-x86-64"), (LINUX_ARM, "elf64-littleaarch64")] {
        let headers = headers(target);
        assert_has(&headers, &format!("file format {format}"));
        assert_lacks(&headers, "INTERP");
        assert_lacks(&headers, "NEEDED");
    }
    for (target, format) in [(MAC_INTEL, "mach-o 64-bit x86-64"), (MAC_ARM, "mach-o arm64")] {
        let headers = headers(target);
        assert_has(&headers, &format!("file format {format}"));
        assert_has(&headers, " minos 13.0\n");
        let names = headers.lines().filter_map(|line| line.trim_start().strip_prefix("name "));
        assert!(names.clone().any(|name| name.contains("libSystem")), "{headers}");
        assert!(names.clone().all(|name| name.starts_with("/usr/lib/")), "{headers}");
        // Apple's processors run nothing that is unsigned.
        assert!(target == MAC_INTEL || headers.contains("LC_CODE_SIGNATURE"), "{headers}");
    }
    let headers = headers(WINDOWS).to_lowercase();
    assert_has(&headers, "file format coff-x86-64");
    assert_has(&headers, "dll name: kernel32.dll");
    let stack = headers.lines().find_map(|line| line.strip_prefix("sizeofstackreserve"));
    assert_eq!(u64::from_str_radix(stack.unwrap().trim(), 16), Ok(8 << 20));
    for library in ["vcruntime", "libgcc", "libwinpthread"] {
        assert_lacks(&headers, &format!("dll name: {library}"));
    }
}

#[test]
#[ignore = "needs real tools"]
fn heavy_pip_and_npm_give_each_platform_the_program_of_its_archive() {
    let dist = &release().dist;
    let registry = super::registry::serve(dist);
    for (target, platform, os, cpu) in [
        (LINUX, "musllinux_1_1_x86_64", "linux", "x64"),
        (LINUX_ARM, "manylinux2014_aarch64", "linux", "arm64"),
        (MAC_INTEL, "macosx_13_0_x86_64", "darwin", "x64"),
        (MAC_ARM, "macosx_15_0_arm64", "darwin", "arm64"),
        (WINDOWS, "win_amd64", "win32", "x64"),
    ] {
        let place = super::npm::using(Sandbox::without_git(), &registry).with_env("DIST", dist);
        let program = release().unpack(target, &place);
        let place = place.with_env("PROGRAM", program);
        let pip =
            "python3 -m pip install --no-index --disable-pip-version-check --only-binary :all:";
        sh(&place, &format!("{pip} -f \"$DIST\" --platform {platform} --target wheel editgate"));
        sh(&place, &format!("npm install --prefix . --os {os} --cpu {cpu} editgate"));
        for folder in ["wheel", "node_modules/editgate-*"] {
            sh(&place, &format!("set -- {folder}/bin/* && test $# = 1 && cmp $1 \"$PROGRAM\""));
        }
    }
    let checked = succeed(Command::new("sha256sum").args(["-c", "SHA256SUMS"]).current_dir(dist));
    assert_eq!(checked.lines().count(), dist.read_dir().unwrap().count() - 1);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_an_archive_has_the_manual_and_the_completions() {
    for target in [MAC_ARM, WINDOWS] {
        let place = Sandbox::without_git();
        succeed(
            bsdtar(&place).args(["--strip-components=1", "-xf"]).arg(release().archive(target)),
        );
        assert_has(&place.read("editgate.1"), ".TH editgate 1");
        assert_has(&place.read("LICENSE-MIT"), "The editgate authors");
        assert_has(&place.read("completions/_editgate"), "#compdef editgate");
        let complete = ". completions/editgate.bash; COMP_WORDS=(editgate pre) COMP_CWORD=1; \
                        _editgate editgate pre editgate; echo \"${COMPREPLY[@]}\"";
        assert_eq!(succeed(place.command("bash").args(["-c", complete])), "pre-push\n");
    }
}

/// No registry has a built `cargo binstall`, so this fills in its templates as it documents.
#[test]
#[ignore = "needs real tools"]
fn heavy_what_cargo_binstall_is_told_names_the_archives_and_their_programs() {
    let manifest = fs::read_to_string(crate::support::repository("Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();
    let told = &manifest["package"]["metadata"]["binstall"];
    for target in [LINUX, LINUX_ARM, MAC_INTEL, MAC_ARM, WINDOWS] {
        let own = told["overrides"].get(target);
        let get = |key| own.and_then(|it| it.get(key)).unwrap_or(&told[key]).as_str().unwrap();
        let values = [
            ("name", "editgate"),
            ("bin", "editgate"),
            ("version", VERSION),
            ("target", target),
            ("binary-ext", if target == WINDOWS { ".exe" } else { "" }),
            ("archive-suffix", if get("pkg-fmt") == "zip" { ".zip" } else { ".tar.gz" }),
        ];
        let filled = |key| {
            let fill = |text: String, (name, value)| text.replace(&format!("{{ {name} }}"), value);
            values.into_iter().fold(get(key).to_owned(), fill)
        };
        let archive = release().dist.join(filled("pkg-url").rsplit('/').next().unwrap());
        succeed(bsdtar(&Sandbox::without_git()).arg("-tf").arg(archive).arg(filled("bin-dir")));
    }
}

/// Runs its arguments where `program` is in the place of the editgate under test. Only they see
/// that, or what `first` mounts.
fn with_program(program: &Path, options: &[&str], first: &str) -> Command {
    let mut command = Command::new("unshare");
    let line = format!("{first}\nmount --bind \"$0\" \"$1\"; shift; exec \"$@\"");
    command.args(options).args(["--mount", "sh", "-euc", &line]).arg(program).arg(EDITGATE);
    command
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_static_build_passes_the_tests_of_edits_stops_and_processes() {
    let place = Sandbox::without_git();
    let wanted = ["bad_input::", "harm::attributes::", "stop::", "waiting::a_late_pass"];
    pass_under(&mut with_program(&release().unpack(LINUX, &place), &[], ""), &wanted, &[]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_on_arm_it_serves_a_client_and_starts_workers_and_background_runs() {
    toolbox("cross-qemu");
    // Byte 18 of a program names its processor.
    let register = r"mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
        printf %s ':arm:M:18:\xb7\x00::/usr/bin/qemu-aarch64:' >/proc/sys/fs/binfmt_misc/register";
    let wanted = [
        "agents::claude::an_edit_is_formatted_and_stop_is_blocked",
        "bad_input::a_tool_that_hangs",
        "waiting::a_late_pass",
        "workers::lifetime::session_start",
    ];
    let place = Sandbox::without_git();
    let program = release().unpack(LINUX_ARM, &place);
    // With users of its own, it has its own list of formats too, and the machine's stays as it is.
    pass_under(&mut with_program(&program, &["--map-root-user"], register), &wanted, &[]);
}
