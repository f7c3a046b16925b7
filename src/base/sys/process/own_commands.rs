//! Jobs for which editgate starts itself, since no program that every system has will do them.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::ExitCode;

/// The argument that has it list its variables. macOS keeps `DYLD_*` from its own `env`, and Git's
/// spells paths in a way that no Windows program reads.
pub const LIST_VARIABLES: &str = "__variables";

/// `None` if this process was not started for one of these.
pub fn serve() -> Option<ExitCode> {
    match std::env::args_os().nth(1)?.to_str()? {
        LIST_VARIABLES => Some(list_variables()),
        #[cfg(windows)]
        super::RUN_LINE => std::process::exit(super::plain_shell::run(&std::env::args().nth(2)?)),
        _ => None,
    }
}

fn list_variables() -> ExitCode {
    let all: serde_json::Map<_, _> = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .map(|(name, value)| (if cfg!(windows) { name.to_uppercase() } else { name }, value.into()))
        .collect();
    match writeln!(std::io::stdout(), "\n{LIST_VARIABLES}{}", serde_json::Value::Object(all)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

/// Each list of variables in this output, which may hold other lines too.
pub fn listed_variables(output: &str) -> Vec<BTreeMap<String, String>> {
    let lists = output.lines().filter_map(|line| line.strip_prefix(LIST_VARIABLES));
    lists.filter_map(|list| serde_json::from_str(list).ok()).collect()
}
