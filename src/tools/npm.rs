//! What is behind a program that npm, pnpm, Yarn or Bun installed: a script, and often a native
//! binary that the script does nothing but start.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::sys::fs;

pub struct NpmScript {
    pub path: PathBuf,
    /// What pnpm's wrapper sets `NODE_PATH` to.
    pub node_path: Option<String>,
}

impl NpmScript {
    /// Follows a link, or a wrapper as pnpm writes them, and every package manager on Windows.
    pub fn behind(program: &Path) -> Self {
        // Beside `name.cmd` is the same wrapper for `sh`.
        let wrapper = if cfg!(windows) { program.with_extension("") } else { program.to_owned() };
        let text =
            if wrapper.is_symlink() { None } else { fs::read_bounded(&wrapper, 16 << 10).ok() };
        let text = fs::decode(&text.unwrap_or_default());
        let quoted = |line: &str, start: &str| {
            Some(line.rsplit_once(start)?.1.split_once('"')?.0.to_owned())
        };
        let started = text.lines().filter(|line| line.trim_start().starts_with("exec "));
        let target = started.filter_map(|line| quoted(line, "\"$basedir/")).next_back();
        Self {
            path: fs::resolve(&target.map_or(program.to_owned(), |to| wrapper.with_file_name(to))),
            node_path: text.lines().find_map(|line| quoted(line, "export NODE_PATH=\"")),
        }
    }
}

/// The binary that `program` would have Node start.
///
/// Such a package has an optional dependency for each platform, which holds a program of the same
/// name. A tool that is a Node add-on has no such program, and is left alone.
pub fn native_binary(program: &Path) -> Option<PathBuf> {
    let is_npm = |path: &Path| path.iter().any(|part| part == "node_modules");
    if !is_npm(program) && !std::fs::read_link(program).is_ok_and(|target| is_npm(&target)) {
        return None;
    }
    let name = program.file_stem()?.to_str()?;
    // Such as BIOME_BINARY, with which the script starts another one.
    let choice = format!("{}_BINARY", name.to_uppercase().replace('-', "_"));
    if [choice.clone(), choice + "_PATH"].iter().any(|name| std::env::var_os(name).is_some()) {
        return None;
    }
    let script = NpmScript::behind(program).path;
    let mut above = script.ancestors().skip(1).take(3);
    let (home, package) = above.find_map(|dir| Some((dir, manifest(dir)?)))?;
    let optional = package["optionalDependencies"].as_object()?;
    let mut builds: Vec<_> =
        optional.iter().filter(|(name, _)| is_for_this_machine(name)).collect();
    builds.sort_by_cached_key(|(name, _)| name.contains("musl") != is_musl());
    builds.into_iter().find_map(|(build, version)| {
        let mut places = home.ancestors().map(|dir| dir.join("node_modules").join(build));
        let (dir, installed) = places.find_map(|dir| manifest(&dir).map(|found| (dir, found)))?;
        let files = ["", "bin"].map(|folder| dir.join(folder).join(format!("{name}{EXE_SUFFIX}")));
        let is_right = installed["version"] == *version;
        files.into_iter().filter(|_| is_right).find_map(|file| which::which(file).ok())
    })
}

fn manifest(dir: &Path) -> Option<Value> {
    serde_json::from_str(&fs::read_text(&dir.join("package.json")).ok()?).ok()
}

fn is_for_this_machine(package: &str) -> bool {
    let systems: &[&str] = match OS {
        "macos" => &["darwin"],
        "windows" => &["win32", "windows"],
        _ => &[OS],
    };
    let processor = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let words = || package.split(['/', '-']);
    words().any(|word| systems.contains(&word)) && words().any(|word| word == processor)
}

/// Asked of the machine, since a static editgate runs on any Linux.
fn is_musl() -> bool {
    Path::new(&format!("/lib/ld-musl-{ARCH}.so.1")).exists()
}
