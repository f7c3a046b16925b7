//! Lends a Python environment to another tree of the project.
//!
//! Used as it is, the environment would import the lender's code through its editable install, so
//! that the wrong code passes. A mirror links to all that is installed, and has paths of its own. In
//! a checkout where gates run, the links lead to a copy.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::copy::{Copier, Treatment};
use super::python::{self, PROGRAMS};
use super::relocation::{ENVIRONMENTS, Relocation};
use super::{answers, launchers};
use crate::base::model::Deadline;
use crate::base::state;
use crate::base::sys::fs::{self, children, digest, link, path_bytes, renew};
use crate::base::sys::{code_page, lock};

/// The environment itself if nothing in it leads to the lender's code, or else a mirror of it. The
/// answer holds until something is installed or removed. `is_projects` is false for one that is
/// merely on `PATH`.
pub fn lend(relocation: &Relocation, original: &Path, is_projects: bool) -> Result<PathBuf> {
    let stamp =
        answers::stamp([python::site_folders(original), vec![original.join(PROGRAMS)]].concat());
    let name = digest([path_bytes(original), path_bytes(&relocation.to), stamp.as_bytes()]);
    // A checkout may be all that can be written, and it takes its mirrors with it when it goes.
    let own = Some(relocation.to.join(".git")).filter(|git_dir| git_dir.is_dir());
    let area = own.unwrap_or_else(|| fs::resolve(&state::area("environments")));
    let copy = area.join(&name[..16]);
    let record = copy.with_extension("json");
    let known = || state::load::<PathBuf>(&record).filter(|lent| python::is_environment(lent));
    if let Some(lent) = known() {
        return Ok(lent);
    }
    let _lock = lock::acquire(&state::lock_path([&name]), Deadline::never());
    if let Some(lent) = known() {
        return Ok(lent);
    }
    let mut sites = python::site_folders(original).into_iter();
    let is_copied =
        is_projects && relocation.store().is_some_and(|it| it.join(ENVIRONMENTS).is_dir());
    let lent = if is_copied || sites.any(|site| pointer_in(relocation, &site).is_some()) {
        make(relocation, original, &copy, Deadline::never())
            .with_context(|| format!("{} could not be mirrored", original.display()))?;
        copy
    } else {
        original.to_owned()
    };
    let _ = state::save(&record, &lent);
    Ok(lent)
}

/// A file in a `site-packages` folder that leads Python to the lender's code.
pub fn pointer_in(relocation: &Relocation, site: &Path) -> Option<PathBuf> {
    children(site).find(|entry| relocated_pointer(relocation, entry).is_some())
}

/// Makes a virtual environment at `copy`, from another or from a conda prefix.
/// If the packages had to be copied and could not be, it is still made, with links to the lender's.
pub fn make(
    relocation: &Relocation,
    original: &Path,
    copy: &Path,
    deadline: Deadline,
) -> Result<()> {
    let copies = relocation.store().map(|it| it.join(ENVIRONMENTS)).filter(|it| it.is_dir());
    let own = copies.map(|copies| copies.join(&digest([path_bytes(original)])[..12]));
    let copier = Copier { relocation, treatment: &|_| Treatment::Copy, deadline };
    let copied = own.as_ref().map_or(Ok(()), |own| copier.folder(original, own));
    let packages = own.filter(|_| copied.is_ok());
    link_to(relocation, packages.as_deref().unwrap_or(original), original, copy).and(copied)
}

/// `named` is the place that the scripts in `original` give for it.
fn link_to(relocation: &Relocation, original: &Path, named: &Path, copy: &Path) -> Result<()> {
    renew(copy)?;
    let counterpart = |path: &Path| copy.join(path.strip_prefix(original).unwrap_or(path));
    let mut is_editable = false;
    for site in python::site_folders(original) {
        let mirrored = counterpart(&site);
        std::fs::create_dir_all(&mirrored)?;
        for entry in children(&site).filter(|entry| !entry.ends_with("__pycache__")) {
            match relocated_pointer(relocation, &entry) {
                Some(text) => {
                    let has_own_python = cfg!(unix) || python::is_virtual(original);
                    ensure!(
                        has_own_python,
                        "conda's Python would still import the editable install"
                    );
                    std::fs::write(counterpart(&entry), encoded_like(&entry, &text)?)?;
                    is_editable = true;
                }
                None => link(&entry, &counterpart(&entry))?,
            }
        }
    }
    std::fs::create_dir(copy.join(PROGRAMS))?;
    for entry in children(&original.join(PROGRAMS)) {
        let mirrored = counterpart(&entry);
        let activation = || {
            let is_script = entry.file_stem()? == "activate";
            let moved = Relocation { from: named.to_owned(), to: copy.to_owned() };
            moved.in_text(&is_script.then(|| fs::read_text(&entry).ok())??)
        };
        let text = activation().or_else(|| launcher_text(&entry, copy)).map(String::into_bytes);
        let program = is_editable.then(|| launcher_program(&entry, named, copy)).transpose()?;
        match text.or(program.flatten()) {
            Some(bytes) => {
                std::fs::write(&mirrored, bytes)?;
                std::fs::set_permissions(mirrored, entry.metadata()?.permissions())?;
            }
            None => link(&entry, &mirrored)?,
        }
    }
    if original.join("lib64").is_symlink() {
        link(Path::new("lib"), &copy.join("lib64"))?;
    }
    // Packages keep data under `sys.prefix`, as Jupyter's kernels do.
    for name in ["etc", "include", "share"].iter().filter(|name| original.join(name).is_dir()) {
        link(&original.join(name), &copy.join(name))?;
    }
    let settings = fs::read_text(&original.join("pyvenv.cfg")).unwrap_or_else(|_| {
        let home = original.join(PROGRAMS);
        format!("home = {}\ninclude-system-site-packages = false\n", home.display())
    });
    Ok(std::fs::write(copy.join("pyvenv.cfg"), settings)?)
}

/// The text for the borrower, if this file points Python at the lender's tree.
fn relocated_pointer(relocation: &Relocation, file: &Path) -> Option<String> {
    let name = file.file_name()?.to_string_lossy();
    let is_loader = name.ends_with(".py") && name.starts_with('_');
    if !is_loader && !name.ends_with(".pth") && !name.ends_with(".egg-link") {
        return None;
    }
    relocation.in_text(&code_page::decode(&fs::read_bounded(file, fs::TEXT_LIMIT).ok()?))
}

/// Before 3.13, Python reads a `.pth` file in the system's code page.
fn encoded_like(pointer: &Path, text: &str) -> Result<Vec<u8>> {
    let old = std::fs::read(pointer)?;
    let is_unicode = !old.is_ascii() && str::from_utf8(&old).is_ok();
    if is_unicode || pointer.extension().is_some_and(|end| end == "py") {
        return Ok(text.into());
    }
    Ok(code_page::encode(text).context("the system's code page cannot spell its path")?.into())
}

/// The same as `launcher_text`, for the `.exe` that stands for such a script on Windows.
fn launcher_program(file: &Path, named: &Path, environment: &Path) -> Result<Option<Vec<u8>>> {
    let is_program = file.extension().is_some_and(|end| end == "exe");
    let Some(bytes) = is_program.then(|| fs::read_bounded(file, 1 << 20).ok()).flatten() else {
        return Ok(None);
    };
    for name in ["python.exe", "pythonw.exe"] {
        let [old, new] = [named, environment].map(|it| it.join(PROGRAMS).join(name));
        if launchers::mentions(&bytes, &old.to_string_lossy()) {
            let moved = launchers::relocated(&bytes, &old.to_string_lossy(), &new);
            let cause = || format!("{} would still import the editable install", file.display());
            return moved.with_context(cause).map(Some);
        }
    }
    Ok(None)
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
    let python = python.to_str()?;
    // The longer form counts as a docstring, after which a script's own may hide `from __future__`.
    if python.len() < 125 && !python.contains(char::is_whitespace) {
        return Some(format!("#!{python}\n{body}"));
    }
    Some(format!(
        "#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''\n{body}",
        shlex::try_quote(python).ok()?
    ))
}
