//! Finds an editable install that no mirror can redirect.

use std::path::Path;

use crate::environment::relocation::Relocation;
use crate::environment::{Environment, mirror, python};
use crate::model::Deadline;
use crate::sys::process::Job;

/// Why the checkout's Python, if it is in no environment, would import the person's work tree.
pub fn global_leak(
    relocation: &Relocation,
    environment: &Environment,
    deadline: Deadline,
) -> Option<String> {
    let program = environment.find("python").or_else(|| environment.find("python3"))?;
    if python::around(program.parent()?).is_some() {
        return None;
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
