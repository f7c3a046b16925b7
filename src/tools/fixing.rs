//! Passes a text through a file's fixers until none of them wants to change it.

use super::job::Mode;
use super::outcome::{Revision, ToolResult};
use super::partial::{self, Fixer, Narrowed, imports};
use super::runs::FileRuns;
use super::{Tool, chain};
use crate::base::model::Earlier;
use crate::project::catalog::{self, Role, ToolSpec};
use crate::project::config::{Lines, LintFixes};

/// Fixers that still change the text after so many rounds are taken to undo each other.
const MOST_ROUNDS: usize = 4;

pub struct Settled {
    pub text: String,
    /// Each fixer's last turn, in list order.
    pub turns: Vec<FixerTurn>,
    /// The fixers that changed the text, in list order.
    pub changed_by: Vec<String>,
    /// Only a part of some fixer's result was taken.
    pub is_partial: bool,
    /// The fixers that undo each other. `text` is then what one round gives.
    pub rivals: Vec<String>,
}

pub struct FixerTurn {
    pub input: String,
    /// What the tool makes of the whole input.
    pub result: ToolResult,
    /// It wants a change that the agent's edit calls for, whether that was made or withheld.
    pub has_change: bool,
    changed: bool,
    is_partial: bool,
}

/// With `eager`, fixers start together; that only pays while cores are idle.
///
/// Later rounds show each fixer what those after it have made. No tool runs for a text that it has
/// seen or produced, so a clean file costs one round.
pub fn settle(runs: &FileRuns, original: &str, eager: bool) -> Settled {
    let fixers = &runs.job.plan.fixers;
    let names = |is_named: &dyn Fn(usize) -> bool| -> Vec<String> {
        (0..fixers.len()).filter(|at| is_named(*at)).map(|at| fixers[at].name.clone()).collect()
    };
    let mut rounds: Vec<(String, Vec<FixerTurn>)> = Vec::new();
    let rivals = loop {
        let input = rounds.last().map_or(original, |(text, _)| text);
        let (text, turns) =
            chain::run(fixers, input, eager, |tool, text| take_turn(runs, tool, text));
        let changers = names(&|at| turns[at].changed);
        if runs.job.mode == Mode::AfterEdit {
            spare_content_linters(runs, &turns, &text);
        }
        let recurs = text == original || rounds.iter().any(|(seen, _)| *seen == text);
        rounds.push((text, turns));
        if changers.is_empty() {
            break changers;
        } else if recurs || rounds.len() == MOST_ROUNDS {
            rounds.truncate(1);
            break changers;
        }
    };
    let changed_by = names(&|at| rounds.iter().any(|(_, turns)| turns[at].changed));
    let is_partial = rounds.iter().flat_map(|(_, turns)| turns).any(|turn| turn.is_partial);
    let (text, turns) = rounds.pop().unwrap_or_default();
    Settled { text, turns, changed_by, is_partial, rivals }
}

/// A linter that had nothing to say seldom minds a new layout. An edit does not wait for it to
/// look again, since Stop will.
fn spare_content_linters(runs: &FileRuns, turns: &[FixerTurn], text: &str) {
    let each = || runs.job.plan.fixers.iter().zip(turns);
    if each().any(|(tool, turn)| turn.is_partial || turn.changed && !only_lays_out(&tool.spec)) {
        return;
    }
    for (tool, turn) in each().filter(|(tool, _)| tool.spec.role == Role::Linter) {
        if let Ok(said) = &turn.result
            && said.findings.is_empty()
            && said.text == turn.input
        {
            runs.take_as_said(tool, Revision { text: text.to_owned(), ..said.clone() });
        }
    }
}

/// Whether none of this tool's fixes apply before Stop.
pub fn waits_for_stop(runs: &FileRuns, tool: &Tool) -> bool {
    let none = runs.job.plan.config.edit.lint_fixes == LintFixes::None;
    match runs.job.mode {
        Mode::AfterEdit => none && tool.spec.role == Role::Linter,
        Mode::Late => true,
        Mode::Fix | Mode::Check => false,
    }
}

/// Whether the fix removes an import that the next edit may use. Some plugins do that under no
/// rule that could be held back.
pub fn removes_too_early(runs: &FileRuns, text: &str, fixed: &str) -> bool {
    runs.holds_unfinished() && imports::are_only_dropped(text, fixed)
}

fn take_turn(runs: &FileRuns, tool: &Tool, text: &str) -> (Option<String>, FixerTurn) {
    let result = runs.fix(tool, text);
    let narrowed = match &result {
        Ok(whole) if !waits_for_stop(runs, tool) => {
            narrow(runs, tool, text, &whole.text, |other| runs.fix(tool, other))
        }
        _ => Narrowed::Untouched,
    };
    let has_change = narrowed != Narrowed::Untouched;
    let is_partial = matches!(narrowed, Narrowed::Part(_));
    let new = narrowed.into_text().filter(|new| new != text);
    let changed = new.is_some();
    (new, FixerTurn { input: text.to_owned(), result, has_change, changed, is_partial })
}

pub fn only_lays_out(spec: &ToolSpec) -> bool {
    spec.role == Role::Formatter && spec.report_command.0.is_empty()
}

/// What may be taken from `whole`, which `run` makes of `text`.
pub fn narrow(
    runs: &FileRuns,
    tool: &Tool,
    text: &str,
    whole: &str,
    run: impl Fn(&str) -> ToolResult,
) -> Narrowed {
    if whole == text || !runs.may_change(tool) {
        return Narrowed::Untouched;
    }
    let (job, spec) = (runs.job, &tool.spec);
    let earlier = match job.plan.config.edit.lines {
        Lines::Auto => &*job.baseline,
        Lines::All => &Earlier::New,
    };
    let language = catalog::language_by_name(&job.plan.path)
        .or_else(|| catalog::language_by_shebang(text.lines().next()?));
    let fixer = Fixer {
        only_lays_out: only_lays_out(spec),
        lints: matches!(spec.role, Role::Linter | Role::Rewriter),
        is_free_form: language.is_some_and(|language| language.free_form),
        run: &|other| run(other).ok().map(|revision| revision.text),
    };
    match earlier {
        Earlier::Unknown => Narrowed::Withheld,
        _ if removes_too_early(runs, text, whole) => {
            partial::layout_only(&fixer, earlier.text().unwrap_or_default(), text, whole)
        }
        Earlier::New => Narrowed::Whole(whole.to_owned()),
        Earlier::Text(baseline) => partial::narrow(&fixer, baseline, text, whole),
    }
}
