//! Follows a step into the shell script or the container that it starts.

use std::path::Path;

use super::steps::{TaskStep, steps_of_line};
use crate::base::shell::{self, fits, innermost, listed};
use crate::base::sys::fs;
use crate::project::catalog;

/// Scripts can start each other many times over.
const SCRIPT_LIMIT: usize = 64;
/// The ways in which a script names its own folder.
const OWN_FOLDER: [&str; 6] = [
    "$(dirname \"$0\")",
    "$(dirname $0)",
    "$(dirname \"${BASH_SOURCE[0]}\")",
    "$(dirname -- \"$0\")",
    "`dirname $0`",
    "${0%/*}",
];
const CONTAINER_OPTIONS: &str = "-e --env --env-file -w --workdir -u --user -v --volume -p \
    --publish --name --network --entrypoint -l --label --exit-code-from";

/// The steps, with those of each shell script in its place, and a container's command after it.
/// A script that `is_opaque` is not read, and one that `is_kept` stays before its own steps.
pub fn through_scripts(
    mut left: Vec<TaskStep>,
    root: &Path,
    is_opaque: fn(&TaskStep) -> bool,
    is_kept: fn(&TaskStep) -> bool,
) -> Vec<TaskStep> {
    let (mut all, mut scripts) = (Vec::new(), 0);
    left.reverse();
    while let Some(step) = left.pop() {
        let is_read = scripts < SCRIPT_LIMIT && !is_opaque(&step);
        let mut inner = is_read.then(|| in_script(&step, root)).flatten().unwrap_or_default();
        if inner.is_empty() {
            inner = in_container(&step, root).unwrap_or_default();
            all.push(step);
        } else {
            scripts += 1;
            all.extend(Some(step).filter(is_kept));
        }
        left.extend(inner.into_iter().rev());
    }
    all
}

/// The steps of the project's shell script that this step runs or sources.
pub fn in_script(step: &TaskStep, root: &Path) -> Option<Vec<TaskStep>> {
    let is_sourced = listed("source .", step.words.first()?);
    let name = if is_sourced { step.words.get(1) } else { innermost(&step.words) }?;
    let path = Some(fs::resolve(&step.dir.join(name))).filter(|path| path.starts_with(root))?;
    let text = fs::read_text(&path).ok()?;
    let language = catalog::language_by_shebang(text.lines().next().unwrap_or_default());
    if !name.ends_with(".sh") && language.is_none_or(|it| it.name != "shell") {
        return None;
    }
    let folder = path.parent()?.to_string_lossy();
    let text = OWN_FOLDER.iter().fold(without_opt_ins(&text), |text, it| text.replace(it, &folder));
    let mut steps = steps_of_line(&text, &[], &step.dir, root);
    steps.iter_mut().for_each(|it| look_beside(it, &folder));
    steps.extend(wrapped(step, &text, root));
    Some(steps)
}

/// A script without the branches that run only if the person sets a variable.
fn without_opt_ins(script: &str) -> String {
    let mut open_indent = None;
    let is_kept = |line: &&str| {
        let code = line.trim_start();
        let indent = line.len() - code.len();
        if open_indent == Some(indent) && fits("fi*|else*|elif*", code) {
            open_indent = None;
        } else if open_indent.is_none() && fits("if [[] -n *then|if [[][[] -n *then", code) {
            open_indent = Some(indent);
        }
        open_indent.is_none()
    };
    script.lines().filter(is_kept).collect::<Vec<_>>().join("\n")
}

/// In a script, `$SOMEWHERE/other.sh` is mostly a neighbour.
fn look_beside(step: &mut TaskStep, folder: &str) {
    for word in step.words.iter_mut().filter(|word| word.starts_with('$')) {
        let path = word.split_once('/').map(|(_, rest)| format!("{folder}/{rest}"));
        path.into_iter().filter(|it| Path::new(it).is_file()).for_each(|it| *word = it);
    }
}

/// What a script such as `with-database.sh pytest` is given to run.
fn wrapped(step: &TaskStep, text: &str, root: &Path) -> Vec<TaskStep> {
    let runs_arguments = text.lines().any(|line| fits("\"$@\"|exec *$@*|$@", line.trim()));
    let given = step.words.iter().skip_while(|it| Some(*it) != innermost(&step.words)).skip(1);
    let given: Vec<_> = given.filter(|_| runs_arguments).cloned().collect();
    let command = given.splitn(2, |word| word == "--").last().unwrap_or_default();
    steps_of_line(&shell::quoted(command), &[], &step.dir, root)
}

/// What `docker compose run SERVICE COMMAND` and its like run. A service is mostly named after its
/// folder, and one that is given no command may be named after the tests.
fn in_container(step: &TaskStep, root: &Path) -> Option<Vec<TaskStep>> {
    let words = step.words.iter().skip_while(|it| !fits("docker*|podman*", it));
    let mut words = words.skip_while(|it| !listed("run exec up", it)).skip(1);
    let service = loop {
        match words.next()? {
            option if option == "--exit-code-from" => break words.next()?,
            option if listed(CONTAINER_OPTIONS, option) => drop(words.next()),
            option if option.starts_with('-') => {}
            service => break service,
        }
    };
    let command: Vec<_> = words.skip_while(|it| it.starts_with('-')).cloned().collect();
    if command.is_empty() {
        let is_tests =
            fits("test|tests|*[-_]test|*[-_]tests", service) && !step.words.contains(&"-d".into());
        return is_tests.then(|| vec![TaskStep::new(&step.dir, vec!["./tests".to_owned()])]);
    }
    let dir = Some(step.dir.join(service)).filter(|dir| dir.is_dir());
    Some(steps_of_line(&shell::quoted(&command), &[], dir.as_ref().unwrap_or(&step.dir), root))
}
