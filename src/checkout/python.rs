//! Lends a checkout the Python environment, with editable installs pointed at the checkout.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{Move, link, renew};
use crate::model::Deadline;
use crate::sys::process::Job;
use crate::sys::{fs, programs};

/// `Err` says why Python in the checkout could still import the person's work tree.
pub fn isolate(
    moved: &Move,
    packages: &[PathBuf],
    env: &mut Vec<(OsString, OsString)>,
    deadline: Deadline,
) -> Result<()> {
    let local: Vec<_> = packages
        .iter()
        .flat_map(|dir| [dir.join(".venv"), dir.join("venv")])
        .filter(|dir| is_environment(dir))
        .collect();
    for environment in &local {
        mirror(moved, environment, &moved.of(environment).unwrap_or_default())?;
    }
    if local.iter().any(|environment| environment.parent() == Some(moved.from)) {
        return Ok(());
    }

    let ask = |program: &Path, args: &[&str]| {
        let output = Job::new(program, moved.from).args(args).run(deadline).ok()?;
        Some(output.stdout.text().lines().map(PathBuf::from).collect::<Vec<_>>())
    };
    let find = |name| programs::find(name, &[], moved.from);
    let of_poetry = find("poetry")
        .filter(|_| moved.from.join("poetry.lock").exists())
        .and_then(|poetry| ask(&poetry, &["env", "info", "--path"]));
    let outer = of_poetry
        .into_iter()
        .flatten()
        .find(|dir| is_environment(dir))
        .or_else(|| active(moved.from));
    if let Some(environment) = outer.filter(|environment| !local.contains(environment)) {
        return activate_mirror(moved, &environment, &moved.to.with_file_name(".environment"), env);
    }

    let script =
        "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";
    let python = find("python").or_else(|| find("python3"));
    for site in python.and_then(|python| ask(&python, &["-I", "-c", script])).unwrap_or_default() {
        let mut entries = site.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        if let Some(pointer) = entries.find(|entry| editable_text(moved, entry).is_some()) {
            bail!(
                "{} is an editable install of this work tree outside any virtual environment, so the tests would import it",
                pointer.display()
            );
        }
    }
    Ok(())
}

pub fn is_environment(dir: &Path) -> bool {
    dir.join("pyvenv.cfg").is_file()
}

/// The virtual environment that `PATH` leads to.
pub fn active(cwd: &Path) -> Option<PathBuf> {
    let programs = ["python", "python3", "pytest"].map(|name| programs::find(name, &[], cwd));
    let homes = programs.iter().filter_map(|program| program.as_ref()?.parent()?.parent());
    homes.map(Path::to_owned).find(|dir| is_environment(dir))
}

/// Mirrors an environment at `copy`, and puts that first in `env`.
pub fn activate_mirror(
    moved: &Move,
    environment: &Path,
    copy: &Path,
    env: &mut Vec<(OsString, OsString)>,
) -> Result<()> {
    mirror(moved, environment, copy)?;
    let path = env.iter().filter(|(name, _)| name == "PATH");
    let path = path.flat_map(|(_, path)| std::env::split_paths(path));
    let programs = copy.join(if cfg!(windows) { "Scripts" } else { "bin" });
    let path = std::env::join_paths([programs].into_iter().chain(path))?;
    env.retain(|(name, _)| name != "PATH");
    env.extend([("PATH".into(), path), ("VIRTUAL_ENV".into(), copy.into())]);
    Ok(())
}

/// A virtual environment at `copy` that links to everything in `original` except its paths.
fn mirror(moved: &Move, original: &Path, copy: &Path) -> Result<()> {
    renew(copy)?;
    std::fs::copy(original.join("pyvenv.cfg"), copy.join("pyvenv.cfg"))?;
    for name in ["bin", "lib", "lib64", "Scripts", "Lib"] {
        let (folder, mirrored) = (original.join(name), copy.join(name));
        match folder.read_link() {
            Ok(target) => link(&target, &mirrored)?,
            Err(_) if folder.is_dir() && !mirrored.exists() => {
                mirror_folder(moved, &folder, &mirrored, copy)?
            }
            Err(_) => {}
        }
    }
    Ok(())
}

fn mirror_folder(moved: &Move, folder: &Path, mirrored: &Path, environment: &Path) -> Result<()> {
    std::fs::create_dir(mirrored)?;
    let holds_programs = folder.ends_with("bin");
    for entry in folder.read_dir()? {
        let (entry, target) =
            entry.map(|entry| (entry.path(), mirrored.join(entry.file_name())))?;
        if entry.is_dir() && !holds_programs && !folder.ends_with("site-packages") {
            mirror_folder(moved, &entry, &target, environment)?;
        } else if let Some(text) = editable_text(moved, &entry) {
            ensure!(
                cfg!(unix),
                "the launchers in a Windows environment would import this work tree's editable install"
            );
            std::fs::write(target, text)?;
        } else if let Some(text) =
            holds_programs.then(|| launcher_text(&entry, environment)).flatten()
        {
            std::fs::write(&target, text)?;
            std::fs::set_permissions(target, entry.metadata()?.permissions())?;
        } else if !entry.ends_with("__pycache__") {
            link(&entry, &target)?;
        }
    }
    Ok(())
}

/// The text for the checkout, if this file points Python at the person's work tree.
fn editable_text(moved: &Move, file: &Path) -> Option<String> {
    let name = file.file_name()?.to_string_lossy();
    let is_loader = name.ends_with(".py") && name.starts_with('_');
    if !is_loader && !name.ends_with(".pth") && !name.ends_with(".egg-link") {
        return None;
    }
    let (text, from) = (fs::read_text(file).ok()?, moved.from.to_string_lossy());
    let to = moved.to.to_string_lossy();
    let (mut relocated, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(&*from) {
        let end = start + from.len();
        // A folder whose name only begins like the work tree's is another project.
        let is_whole = text[end..].chars().next().is_none_or(|next| "/\\'\"\r\n".contains(next));
        // A linked work tree can lie inside the main one, and be installed already.
        let is_moved = moved.to.starts_with(moved.from) && text[start..].starts_with(&*to);
        if is_whole && !is_moved {
            relocated.extend([&text[done..start], &to]);
            done = end;
        }
    }
    (done > 0).then(|| relocated + &text[done..])
}

/// A Python program's script, made to start the mirrored environment's interpreter.
fn launcher_text(script: &Path, environment: &Path) -> Option<String> {
    let text = String::from_utf8(fs::read_bounded(script, 1 << 20).ok()?).ok()?;
    let (shebang, rest) = text.strip_prefix("#!")?.split_once('\n')?;
    // Installers write this form, which is both shell and Python, where a shebang cannot hold the path.
    let body = match rest.strip_prefix("'''exec'") {
        Some(launch) => launch.split_once("' '''\n")?.1,
        None => shebang.contains("python").then_some(rest)?,
    };
    let python = environment.join("bin/python");
    Some(format!(
        "#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''\n{body}",
        shlex::try_quote(python.to_str()?).ok()?
    ))
}
