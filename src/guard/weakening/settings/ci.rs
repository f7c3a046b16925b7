//! Finds the tests and checks that a change to CI drops, narrows or allows to fail.
//!
//! Only commands are compared, so a step may have any name, and be in any job of any changed file.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::command::{self, Purpose, Step};
use super::deleted::{GIT_TIME, is_deleted};
use super::rules::is_ci;
use crate::base::formats::document::{entries, items, strings};
use crate::base::formats::node::TOO_LARGE;
use crate::base::formats::yaml;
use crate::base::model::Deadline;
use crate::base::model::text::pattern;
use crate::base::sys::fs;
use crate::guard::weakening::found::{Changed, Findings, Weakened, quoted};
use crate::guard::weakening::names::{file_name, fits_any};
use crate::project::Project;
use crate::project::tasks::checks_changes;

/// Keys whose value is a script, and those of tables that hold nothing that is run.
const SCRIPTS: &str = "run script before_script command";
const INERT: &str = "on env variables services docker defaults parameters inputs outputs workflows \
    after_* allow_failures deploy";
/// Stands for `${{ … }}`, which a shell could not read.
const EXPRESSION: &str = "$EXPRESSION";
/// Templates can extend each other in a circle.
const DEPTH_LIMIT: usize = 48;
const TABLE_LIMIT: usize = 20_000;
const CHECK_LIMIT: usize = 500;

/// One command that judges the code.
struct Check {
    file: PathBuf,
    line: usize,
    step: Step,
    purpose: Purpose,
    place: Place,
}

/// What the jobs and steps around a command say about it.
#[derive(Clone, Default)]
struct Place {
    folder: String,
    /// The end of a sentence about why its failure stops nothing.
    excuse: Option<String>,
}

/// With `is_pending`, the change is one edit, and an earlier one may have put a step in another file.
pub fn in_changes(project: &Project, changes: &[&Changed], is_pending: bool) -> Findings {
    let (mut old, mut new, mut found) = (Vec::new(), Vec::new(), Findings::new());
    for Changed { path, before, after } in changes {
        let earlier = checks(path, before.unwrap_or_default()).unwrap_or_default();
        match checks(path, after.unwrap_or_default()) {
            Ok(checks) => {
                old.extend(earlier);
                new.extend(checks);
            }
            Err(_) if earlier.is_empty() => {}
            Err(cause) => {
                let what = "the CI settings can no longer be read".to_owned();
                found.push((
                    path.into(),
                    Weakened { is_unsure: cause == TOO_LARGE, ..Weakened::at(0, what) },
                ));
            }
        }
    }
    let deadline = Deadline::after(GIT_TIME);
    for check in old.iter().filter(|it| it.place.excuse.is_none()) {
        let is_elsewhere = || is_pending && is_in_another_file(project, check);
        let weakened = weakened(check, &old, &new).filter(|it| it.1.line > 0 || !is_elsewhere());
        found.extend(
            weakened.filter(|it| !found.contains(it) && !is_for_deleted(project, check, deadline)),
        );
    }
    found
}

fn weakened(check: &Check, old: &[Check], new: &[Check]) -> Option<(PathBuf, Weakened)> {
    let [(old_required, old_excused), (required, excused)] = [old, new].map(|all| {
        let same = all.iter().filter(|it| command::keeps(&check.step, &it.step));
        same.partition::<Vec<_>, _>(|it| it.place.excuse.is_none())
    });
    if required.len() >= old_required.len() {
        return None;
    }
    let (name, folder) = (quoted(&check.step.typed), &check.place.folder);
    let at = |it: &Check, what| Some((it.file.clone(), Weakened::at(it.line, what)));
    if let Some(it) = excused.last().filter(|_| excused.len() > old_excused.len()) {
        return at(it, format!("CI's {name} {}", it.place.excuse.as_ref()?));
    }
    // Several jobs may have become one, with a matrix.
    if required.iter().any(|it| it.place.folder == *folder || it.place.folder.contains('$')) {
        return None;
    }
    let is_added = |it: &&Check| {
        it.purpose == check.purpose && old.iter().all(|old| old.step.typed != it.step.typed)
    };
    let added: Vec<_> = new.iter().filter(is_added).collect();
    if let Some(it) = added.iter().find(|it| it.step.program == check.step.program) {
        return at(it, format!("CI's {name} changes to {}", quoted(&it.step.typed)));
    }
    // Another program may have taken over, such as a task runner.
    let is_replaced = added.iter().any(|it| it.place.excuse.is_none());
    let place = if folder.is_empty() { String::new() } else { format!(" in {}", quoted(folder)) };
    (!is_replaced)
        .then(|| (check.file.clone(), Weakened::at(0, format!("CI no longer runs {name}{place}"))))
}

/// The folder that a CI file's commands run in.
fn top_of(file: &Path) -> &Path {
    let own = file
        .ancestors()
        .find(|it| [".github", ".gitlab", ".circleci"].iter().any(|name| it.ends_with(name)));
    own.unwrap_or(file).parent().unwrap_or(file)
}

/// Whether its folder, or every path that it is given, has been deleted.
fn is_for_deleted(project: &Project, check: &Check, deadline: Deadline) -> bool {
    let file = project.root.join(&check.file);
    let (top, folder) = (top_of(&file), &check.place.folder);
    let dir = top.join(folder);
    let mut operands = check.step.words.iter().filter(|word| !word.starts_with('-'));
    !folder.is_empty() && is_deleted(top, folder, deadline)
        || operands.clone().all(|word| !dir.join(word).exists())
            && operands.any(|word| is_deleted(&dir, word, deadline))
}

fn is_in_another_file(project: &Project, check: &Check) -> bool {
    let own = project.root.join(&check.file);
    let top = top_of(&own);
    let folders = ["", ".github/workflows", ".gitlab/ci", ".circleci"].map(|it| top.join(it));
    let folders = folders.into_iter().chain(fs::children(&top.join(".github/actions")));
    let others = folders.flat_map(|dir| fs::children(&dir)).filter(|it| is_ci(it) && *it != own);
    let read = |file: PathBuf| checks(&file, &fs::read_text(&file).ok()?).ok();
    let mut all = others.filter_map(read).flatten();
    all.any(|it| it.place.excuse.is_none() && command::keeps(&check.step, &it.step))
}

fn checks(file: &Path, text: &str) -> Result<Vec<Check>, String> {
    let document = &yaml::value(text)?;
    let mut reader = Reader { file, text, document, checks: Vec::new(), tables: 0 };
    let mut place = Place::default();
    if !checks_changes(&document["on"]) {
        place.excuse = Some("no longer runs on a push or a pull request".to_owned());
    } else if ["jobs", "matrix"].iter().any(|it| document[it].get("allow_failures").is_some()) {
        place.excuse = Some("may now fail (`allow_failures`)".to_owned());
    }
    reader.table(document, &place, 0);
    let is_whole = reader.tables <= TABLE_LIMIT && reader.checks.len() <= CHECK_LIMIT;
    is_whole.then_some(reader.checks).ok_or_else(|| TOO_LARGE.to_owned())
}

/// Reads GitHub Actions, GitLab, CircleCI and Travis alike: each has scripts in nested tables.
struct Reader<'a> {
    file: &'a Path,
    text: &'a str,
    document: &'a Value,
    checks: Vec<Check>,
    tables: usize,
}

impl<'a> Reader<'a> {
    fn table(&mut self, table: &'a Value, around: &Place, depth: usize) {
        self.tables += 1;
        if depth > DEPTH_LIMIT || self.tables > TABLE_LIMIT {
            return;
        }
        let settings = self.with_inherited(table);
        let folders = [
            &table["working-directory"],
            &table["working_directory"],
            &table["defaults"]["run"]["working-directory"],
        ];
        let folder = folders.into_iter().find_map(Value::as_str);
        let place = Place {
            folder: folder.map_or_else(|| around.folder.clone(), str::to_owned),
            excuse: around
                .excuse
                .clone()
                .or_else(|| settings.iter().find_map(|it| excuse(it.0, it.1))),
        };
        for (key, value) in settings
            .into_iter()
            .filter(|it| !fits_any(INERT, it.0) && !self.is_unused(it.0, table))
            .collect::<Vec<_>>()
        {
            if let Some(action) = value.as_str().filter(|_| key == "uses") {
                // The last part of its name is often just `action`.
                let name = action.split('@').next().unwrap_or(action).trim_end_matches("/action");
                self.script(name, &place);
            } else if fits_any(SCRIPTS, key) && !value.is_object() {
                self.script(&self.lines(value, 0), &place);
            } else {
                items(value)
                    .filter(|it| it.is_object())
                    .for_each(|it| self.table(it, &place, depth + 1));
            }
        }
    }

    /// Its own entries, and those of the templates that it `extends` in GitLab.
    fn with_inherited(&self, table: &'a Value) -> Vec<(&'a str, &'a Value)> {
        let (mut all, mut waiting) = (Vec::<(&str, &Value)>::new(), vec![table]);
        for _ in 0..DEPTH_LIMIT {
            let Some(table) = waiting.pop() else { break };
            let inherited: Vec<_> =
                entries(table).filter(|it| all.iter().all(|own| own.0 != it.0)).collect();
            all.extend(inherited);
            waiting.extend(strings(&table["extends"]).filter_map(|name| self.document.get(name)));
        }
        all
    }

    /// A template of GitLab's that no other file can use, or a job of CircleCI's that is in no workflow.
    fn is_unused(&self, key: &str, table: &Value) -> bool {
        let workflows = &self.document["workflows"];
        let lists_it = |(_, workflow): (&str, &Value)| {
            items(&workflow["jobs"]).any(|job| job == key || job.get(key).is_some())
        };
        key.starts_with('.')
            && file_name(self.file) == ".gitlab-ci.yml"
            && self.document.get("include").is_none()
            || workflows.is_object()
                && std::ptr::eq(table, &self.document["jobs"])
                && !entries(workflows).any(lists_it)
    }

    /// `!reference [.template, script]` is read as a list of those two names.
    fn lines(&self, script: &Value, depth: usize) -> String {
        let referred = || self.document.get(script[0].as_str()?)?.get(script[1].as_str()?);
        match script {
            Value::Array(_) if depth > 2 => String::new(),
            Value::Array(parts) => {
                let parts = referred().map_or(&parts[..], std::slice::from_ref).iter().take(100);
                Vec::from_iter(parts.map(|part| self.lines(part, depth + 1))).join("\n")
            }
            _ => script.as_str().unwrap_or_default().to_owned(),
        }
    }

    fn script(&mut self, script: &str, around: &Place) {
        let script = pattern!(r"\$\{\{[^}]*\}\}|<< [^>]* >>")
            .replace_all(script, regex::NoExpand(EXPRESSION));
        let (script, mut place) = (script.replace("\\\n", " "), around.clone());
        let tests_status = script.contains("$?") || script.contains("PIPESTATUS");
        let (lines, mut goes_on) = (Vec::from_iter(script.trim().lines()), false);
        for (index, line) in lines.iter().enumerate() {
            for mut step in command::steps(&[line]) {
                match (&*step.program, step.words.first().map_or("", String::as_str)) {
                    ("cd", folder) => place.folder = folder.to_owned(),
                    ("set", flags) if flags.contains('e') => goes_on = flags.starts_with('+'),
                    ("exit", "0") if line.starts_with("exit") => {
                        place.excuse.get_or_insert("now comes after `exit 0`".to_owned());
                    }
                    _ => {}
                }
                let Some(purpose) = step.purpose() else { continue };
                if self.checks.len() > CHECK_LIMIT {
                    return;
                }
                let rest = line.split_once(&step.typed).map_or("", |(_, rest)| rest);
                let is_passed_over =
                    goes_on && !tests_status && (index + 1 < lines.len() || rest.contains(';'));
                let cause = fallback(rest).or(is_passed_over.then_some("set +e"));
                let own = cause.map(|cause| format!("may now fail ({})", quoted(cause)));
                // CI's shell ends at the first failure, so a `;` hides none.
                step.is_muffled = false;
                let start = step.typed.split('$').next().unwrap_or_default();
                let number =
                    self.text.lines().position(|it| it.contains(start)).map_or(1, |at| at + 1);
                self.checks.push(Check {
                    file: self.file.into(),
                    line: number,
                    step,
                    purpose,
                    place: Place { excuse: place.excuse.clone().or(own), ..place.clone() },
                });
            }
        }
    }
}

/// The `|| …` after a command, unless it passes the failure on, keeps it for later, or tries again.
fn fallback(rest: &str) -> Option<&str> {
    let fallback = &rest[rest.rfind("||")?..];
    let keeps_failure = fallback.contains("exit") && !fallback.contains("exit 0")
        || fallback.contains("false")
        || command::steps(&[&fallback[2..]]).iter().all(|step| step.purpose().is_some());
    (!keeps_failure).then_some(fallback)
}

/// Why a job or a step with this setting cannot fail the run.
fn excuse(key: &str, value: &Value) -> Option<String> {
    let text = value.as_str().unwrap_or_default().trim();
    let plain = text.trim_start_matches("${{").trim_end_matches("}}").trim().to_lowercase();
    let is_never = |condition: &str| fits_any("false 0 !true !always()", condition.trim());
    let is_left_out = |rule: &Value| strings(&rule["when"]).any(|it| fits_any("never manual", it));
    let may_fail = match key {
        "continue-on-error" | "allow_failure" if plain == "true" || value.is_object() => true,
        "if" if !plain.contains("||") && plain.split("&&").any(is_never) => false,
        "when" if fits_any("never manual on_fail on_failure", &plain) => false,
        "rules" => {
            // The first rule that applies decides, and one with no condition always applies.
            let is_general =
                |rule: &Value| ["if", "changes", "exists"].iter().all(|it| rule.get(it).is_none());
            let is_off = items(value).next().is_some_and(|it| is_general(it) && is_left_out(it))
                || items(value).all(is_left_out);
            let is_lax = items(value).all(|it| is_left_out(it) || it["allow_failure"] == "true");
            return (is_off || is_lax)
                .then(|| "can no longer fail the run, by its `rules`".to_owned());
        }
        _ => return None,
    };
    let effect = if may_fail { "may now fail" } else { "no longer runs" };
    Some(format!("{effect} ({})", quoted(format!("{key}: {text}").trim_end_matches([':', ' ']))))
}
