//! Makes a failure anywhere in a pipe the gate's, and keeps a pipe from cutting its tests off.

use crate::base::shell::{self, Separator, SimpleCommand, joined, listed};

/// What a shell reports for a command whose reader has left.
pub const CUT_OFF: i32 = 128 + 13;
/// These only supply text, some without end. Nothing is lost if their reader leaves.
pub const TEXT_SOURCES: &str = "yes cat seq echo printf tr tail head grep sed awk sort cut ls find";
const READ_TO_THE_END: &str = "tee tail cat sort wc";

#[derive(Debug, PartialEq, Eq)]
pub enum GateLine {
    AsWritten,
    /// For a shell in which a pipe fails if any of its commands does.
    FailingInPipes(String),
}

pub fn prepared(line: &str) -> GateLine {
    // In a pipe that is negated or is a condition, an early failure would turn into success.
    let is_plain_pipe = |part: &str| {
        let first = part.split_whitespace().next().unwrap_or_default();
        part.contains('|') && !listed("! if elif while until", first)
    };
    if !line.replace("||", ";").replace("&&", ";").split([';', '\n']).any(is_plain_pipe) {
        return GateLine::AsWritten;
    }
    let Some(all) = shell::split(line) else { return GateLine::FailingInPipes(line.to_owned()) };
    let mut writers = all.iter().filter(|it| it.then == Separator::Pipe).peekable();
    let is_flat =
        !all.iter().any(|it| it.is_nested) && !line.contains("<<") && !line.contains("|&");
    match (writers.peek().is_some(), is_flat) {
        (true, true) => {
            let pipes = all.chunk_by(|command, _| command.then == Separator::Pipe);
            GateLine::FailingInPipes(pipes.map(uncut).collect())
        }
        (true, false) if !writers.all(is_text_source) => GateLine::FailingInPipes(line.to_owned()),
        _ => GateLine::AsWritten,
    }
}

/// A reader such as `head` takes the rest of its input too, so that the tests run to their end.
fn uncut(pipe: &[SimpleCommand]) -> String {
    let stage = |(at, command): (usize, &SimpleCommand)| {
        let typed = [vec![joined(&command.words)], command.redirects.clone()].concat().join(" ");
        let is_after_work = !pipe[..at].iter().all(is_text_source);
        let typed = if is_after_work && !listed(READ_TO_THE_END, &command.words[0].text) {
            format!("({typed}; code=$?; cat >/dev/null; exit $code)")
        } else if !is_after_work && command.then == Separator::Pipe && is_text_source(command) {
            format!("({typed} || test $? = {CUT_OFF})")
        } else {
            typed
        };
        typed
            + match command.then {
                Separator::End => "",
                Separator::Sequence => "; ",
                Separator::And => " && ",
                Separator::Or => " || ",
                Separator::Pipe => " | ",
                Separator::Background => " & ",
            }
    };
    pipe.iter().enumerate().map(stage).collect()
}

fn is_text_source(command: &SimpleCommand) -> bool {
    listed(TEXT_SOURCES, &command.words[0].text)
}
