//! `editgate doctor`.

use anstyle::{AnsiColor, Style};
use anyhow::Result;

use super::init::{UNCOVERED, section};
use super::present;
use crate::base::model::Status;
use crate::base::model::text::{count, one_line, plain};
use crate::base::sys::fs;
use crate::setup::doctor::{self, Diagnosis};

pub fn run() -> Result<Status> {
    let project = super::current_project()?;
    let spinner = present::progress(String::new());
    let on_step = |step: &str| spinner.set_message(one_line(step));
    let checks = doctor::examine(&project, &fs::resolve(&std::env::current_dir()?), &on_step);
    drop(spinner);
    let root = format!("{}{}", project.root.display(), std::path::MAIN_SEPARATOR);
    let line = |label: &str, style: Style, text: &str| {
        let text = plain(text.strip_prefix(&root).unwrap_or(text)).replace('\n', "\n         ");
        format!("{style}{label:<9}{style:#}{text}\n")
    };
    let show = |check: &Diagnosis| match check {
        Diagnosis::Proven(text) => line("ok", AnsiColor::Green.on_default(), text),
        Diagnosis::Note(text) => line("note", AnsiColor::Cyan.on_default(), text),
        Diagnosis::Uncovered(_) => String::new(),
        Diagnosis::Fault { what, remedy } => {
            line("problem", AnsiColor::Red.on_default().bold(), what)
                + &line("", Style::new(), remedy)
        }
    };
    super::print(&checks.iter().map(show).collect::<String>())?;
    let uncovered = checks.iter().filter_map(|check| match check {
        Diagnosis::Uncovered(text) => Some(text.clone()),
        _ => None,
    });
    super::print(&section(UNCOVERED, &Vec::from_iter(uncovered)))?;
    let faults = checks.iter().filter(|check| matches!(check, Diagnosis::Fault { .. })).count();
    if faults == 0 {
        return super::print("\nNothing to mend.\n").map(|()| Status::Good);
    }
    super::print(&format!("\n{} to mend.\n", count(faults, "problem"))).map(|()| Status::Failed)
}
