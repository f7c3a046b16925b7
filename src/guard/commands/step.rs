//! One command of a line, with what a rule may need to know about the rest.

use std::path::PathBuf;

use crate::base::shell::{ArgList, GitCall, ShellCommand, ShellScript, listed};
use crate::guard::scene::Scene;

pub struct Step<'a> {
    pub scene: &'a Scene<'a>,
    pub script: &'a ShellScript,
    pub command: &'a ShellCommand,
    pub earlier: &'a [ShellCommand],
    /// Resolved. Where that is unknown, the folder that the line starts in.
    pub dir: PathBuf,
}

impl Step<'_> {
    /// The branch that the line itself has checked out by now.
    pub fn switched_to(&self) -> Option<String> {
        self.earlier.iter().rev().filter_map(GitCall::of).find_map(|git| {
            let creating = "-b -B -c -C --create --force-create --orphan";
            let args = ArgList::parse(git.args, creating);
            let is_path = git.dir.is_some_and(|dir| dir.join(args.operand(0)).exists());
            let only = (args.operands.len() == 1 && args.separator.is_none() && !is_path)
                .then(|| args.operands[0]);
            let branch = args.values(creating).next().or(only)?;
            listed("checkout switch", git.subcommand).then(|| branch.text.clone())
        })
    }
}
