//! Learns which variables a shell script or a manager sets, by having editgate list its own there.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::path::{Path, PathBuf};

use super::answers::{NoAnswer, output_of};
use crate::base::sys::process::Job;
use crate::base::sys::process::own_commands::{LIST_VARIABLES, listed_variables};

pub type Activation = BTreeMap<String, String>;

/// Such scripts are written for bash, and most also work without it.
const START: &str = r#"exec "$(command -v bash || echo sh)" -c "$0" "$1""#;
const SHELLS_OWN: [&str; 7] = ["_", "INIT_CWD", "OLDPWD", "PROMPT", "PS1", "PWD", "SHLVL"];

/// `prepare` gives the shell the variables that the script starts from.
pub fn of_script(
    script: &str,
    dir: &Path,
    prepare: impl FnOnce(Job) -> Job,
) -> Result<Activation, NoAnswer> {
    // A carriage return would end up in each value.
    let script = script.replace("\r\n", "\n");
    let [editgate, _] = listing_command();
    let evaluate = format!(r#""$0" {LIST_VARIABLES}; eval "$(cat)" >&2; "$0" {LIST_VARIABLES}"#);
    let job = prepare(Job::shell(START, dir)).args([evaluate.as_ref(), editgate.as_os_str()]);
    let given_path = job.variable("PATH").unwrap_or_default();
    let lists = <[_; 2]>::try_from(listed_variables(&output_of(job.stdin(script))?));
    let [before, after] = lists.map_err(|_| NoAnswer::because("the script ended its shell"))?;
    let mut activation = changed(&before, after);
    // Git's shell puts its own folders first, and they are none of the project's choosing.
    if let (true, Some(path), Some(old)) =
        (cfg!(windows), activation.get_mut("PATH"), before.get("PATH"))
    {
        let has = |list: &std::ffi::OsStr, dir: &PathBuf| split_paths(list).any(|it| it == *dir);
        let kept = split_paths(path).filter(|dir| has(&given_path, dir) || !has(old.as_ref(), dir));
        *path = join_paths(kept).map_err(NoAnswer::because)?.to_string_lossy().into_owned();
    }
    Ok(activation)
}

/// For a manager to run. `of_listing` reads what it prints.
pub fn listing_command() -> [PathBuf; 2] {
    [std::env::current_exe().unwrap_or_default(), LIST_VARIABLES.into()]
}

/// `prepare` gives a job the variables that the manager started from.
pub fn of_listing(
    printed: &str,
    dir: &Path,
    prepare: impl FnOnce(Job) -> Job,
) -> Result<Activation, NoAnswer> {
    let only = |text: &str| listed_variables(text).pop().ok_or(NoAnswer::because("it ran nothing"));
    Ok(changed(&only(&output_of(prepare(Job::own(LIST_VARIABLES, dir)))?)?, only(printed)?))
}

fn changed(before: &Activation, mut after: Activation) -> Activation {
    // cmd.exe keeps its own notes under names that begin with `=`.
    let is_own = |name: &str| SHELLS_OWN.contains(&name) || name.starts_with('=');
    after.retain(|name, value| before.get(name) != Some(value) && !is_own(name));
    after
}
