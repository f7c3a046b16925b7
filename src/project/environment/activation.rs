//! Learns which variables a shell script sets, by having a shell run it.

use std::collections::BTreeMap;
use std::path::Path;

use super::answers::{NoAnswer, output_of};
use crate::base::sys::process::Job;

pub type Activation = BTreeMap<String, String>;

/// Such scripts are written for bash, and most also work without it.
const START: &str = r#"exec "$(command -v bash || echo sh)" -c "$0""#;
/// Prints the variables before and after, with an empty record between them.
const EVALUATE: &str = r#"/usr/bin/env -0; printf '\0'; eval "$(cat)" >&2; /usr/bin/env -0"#;
const SHELLS_OWN: [&str; 5] = ["_", "OLDPWD", "PS1", "PWD", "SHLVL"];

/// `prepare` gives the shell the variables that the script starts from.
pub fn of_script(
    script: &str,
    dir: &Path,
    prepare: impl FnOnce(Job) -> Job,
) -> Result<Activation, NoAnswer> {
    // A carriage return would end up in each value.
    let script = script.replace("\r\n", "\n");
    let printed = output_of(prepare(Job::shell(START, dir)).args([EVALUATE]).stdin(script))?;
    let lists = printed.split_once("\0\0").filter(|(_, after)| !after.is_empty());
    let (before, after) = lists.ok_or_else(|| NoAnswer::because("the script ended its shell"))?;
    let before: Vec<_> = before.split('\0').collect();
    let changed = after.split('\0').filter(|record| !before.contains(record));
    // The shell of Git for Windows spells PATH in a way that other programs cannot use.
    let is_useful = |name: &str| !SHELLS_OWN.contains(&name) && (cfg!(unix) || name != "PATH");
    let pairs = changed.filter_map(|record| record.split_once('='));
    Ok(pairs.filter(|(name, _)| is_useful(name)).map(|(a, b)| (a.into(), b.into())).collect())
}
