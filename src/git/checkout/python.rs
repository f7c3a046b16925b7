//! Finds an install of the project that no mirror can redirect.

use std::path::{Path, PathBuf};

use super::products::Differences;
use crate::base::model::Deadline;
use crate::base::sys::fs::{self, children};
use crate::base::sys::process::Job;
use crate::project::environment::relocation::Relocation;
use crate::project::environment::{Environment, mirror, python};

/// Why the checkout's Python would import the person's work tree, or a build of it.
pub fn leak(
    relocation: &Relocation,
    environment: &Environment,
    differences: &Differences,
    deadline: Deadline,
) -> Option<String> {
    let program = environment.find("python").or_else(|| environment.find("python3"))?;
    if let Some(prefix) = python::around(program.parent()?) {
        let is_built_here = |package: &PathBuf| {
            let record = package.join("direct_url.json");
            let origin = fs::read_text(&record).unwrap_or_default();
            relocation.in_text(&origin).is_some()
                && !origin.contains("editable")
                && differences.precede(&record)
        };
        let package =
            python::site_folders(prefix).iter().flat_map(|it| children(it)).find(is_built_here)?;
        let name = package.file_stem()?.display();
        return Some(format!("the installed {name} may have been built from uncommitted work"));
    }
    let script =
        "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";
    let job = environment.apply(Job::new(program, &relocation.to)).args(["-I", "-c", script]);
    let sites = job.run(deadline).ok()?.stdout.text();
    let pointer = sites.lines().find_map(|site| mirror::pointer_in(relocation, Path::new(site)))?;
    Some(format!(
        "{} is an editable install of this work tree outside any virtual environment, so the tests would import it",
        pointer.display()
    ))
}
