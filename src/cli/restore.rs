//! `editgate restore`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail, ensure};

use super::{complain, current_project, print};
use crate::base::model::text::one_line;
use crate::base::model::{Moment, Status};
use crate::base::shell::entry;
use crate::base::sys::fs;
use crate::project::Project;
use crate::session::net::restore::{Restorable, Restored, close, put_back};
use crate::session::net::{LIMITS, Loss, Unkept};

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// The files to put back as they were at your prompt; a folder stands for what was lost in it
    /// [default: list what was lost]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(args: &RestoreArgs) -> Result<Status> {
    let here = current_project()?;
    let cwd = fs::resolve(&std::env::current_dir()?);
    if args.paths.is_empty() {
        print(&list(&here, &cwd))?;
        return Ok(Status::Good);
    }
    let restorable = Restorable::of(&here);
    let (open, mut paths) = (restorable.open(), BTreeSet::new());
    for named in args.paths.iter().map(|path| entry(&cwd.join(path))) {
        let lost = open.iter().map(|loss| loss.path.0.clone()).filter(|it| it.starts_with(&named));
        let lost = Vec::from_iter(lost);
        paths.extend(if lost.is_empty() { vec![named] } else { lost });
    }
    let (mut restored, mut status) = (Vec::new(), Status::Good);
    for path in &paths {
        let name = show(path, &cwd);
        match version(&restorable, path).and_then(|it| Ok((it, put_back(it)?))) {
            Ok((version, outcome)) => {
                restored.push(version);
                let others =
                    open.iter().filter(|it| it.path == version.path && it.text != version.text);
                let others: String = others.map(|it| other_version(it)).collect();
                print(&(report(&name, version, outcome) + &later_version(version) + &others))?;
            }
            Err(error) => {
                complain(&format!("{name} was not restored: {error:#}."));
                status = Status::Unchecked;
            }
        }
    }
    close(&here, &restored);
    Ok(status)
}

fn version<'a>(restorable: &'a Restorable, path: &Path) -> Result<&'a Loss> {
    let version = restorable.version_of(path);
    ensure!(version.is_some() || !path.is_dir(), "no lost work is on record in that folder");
    let version = version.context(
        "no uncommitted work of it is on record. Ignored files are not kept, and `editgate restore` lists what was lost",
    )?;
    match version.text {
        Err(Unkept::Secret) => bail!("it is a secret file, of which no copy is kept"),
        Err(_) => bail!("it was past the size limits ({LIMITS})"),
        Ok(_) => Ok(version),
    }
}

fn report(name: &str, version: &Loss, outcome: Restored) -> String {
    let when = when(version.prompt);
    match outcome {
        Restored::AlreadyThere => format!("{name} is already as it was at the prompt of {when}.\n"),
        Restored::Done(None) => format!("Restored {name} as it was at the prompt of {when}.\n"),
        Restored::Done(Some(kept)) => format!(
            "Restored {name} as it was at the prompt of {when}.\n  The text that it replaced is kept for 14 days in {}\n",
            show(&kept, Path::new(""))
        ),
    }
}

fn list(project: &Project, cwd: &Path) -> String {
    let restorable = Restorable::of(project);
    // A work tree that has been removed has no folder of its own to ask in.
    let is_here = |loss: &&Loss| {
        loss.path.starts_with(&project.root)
            || loss.repository.as_deref() == Some(project.identity()) && !loss.root.exists()
    };
    let (mut lines, mut last) = (String::new(), None);
    for loss in restorable.open().into_iter().filter(is_here) {
        if last.replace(&loss.path) != Some(&loss.path) {
            lines += &format!("{}\n", show(&loss.path, cwd));
        }
        match restorable.version_of(&loss.path).is_some_and(|it| it.text == loss.text) {
            true => lines += &format!("  From the prompt of {}\n", when(loss.prompt)),
            false => lines += &other_version(loss),
        }
        lines += &later_version(loss);
    }
    match lines.is_empty() {
        true => "No lost work is on record here.\n".to_owned(),
        false => {
            lines + "\n`editgate restore PATH` puts back a file, or all of these in a folder.\n"
        }
    }
}

/// A version that `restore` does not put back, since the file has a later one.
fn other_version(loss: &Loss) -> String {
    format!(
        "  The {} version from the prompt of {} is in {}\n",
        if loss.is_staged { "staged" } else { "earlier" },
        when(loss.prompt),
        show(&loss.copy().unwrap_or_default(), Path::new(""))
    )
}

fn later_version(loss: &Loss) -> String {
    let line = |copy: PathBuf| {
        format!(
            "  With the edits made after that prompt, it is in {}\n",
            show(&copy, Path::new(""))
        )
    };
    loss.later_copy().map(line).unwrap_or_default()
}

fn when(moment: Moment) -> String {
    let seconds = moment.elapsed().as_secs();
    let unit = [86_400, 3_600, 60].into_iter().find(|unit| seconds >= *unit).unwrap_or(1);
    let ago = humantime::format_duration(Duration::from_secs(seconds / unit * unit));
    format!(
        "{} ({ago} ago)",
        humantime::format_rfc3339_seconds(SystemTime::now() - moment.elapsed())
    )
}

fn show(path: &Path, cwd: &Path) -> String {
    one_line(&fs::relative(path, cwd))
}
