//! Commands that read a file of variables and print no more than their names.

use std::path::Path;

use crate::base::shell::{ArgList, ShellCommand, listed, prints_only_names};
use crate::project::secrets::files::content;
use crate::project::secrets::kinds::secrets_of;
use crate::project::secrets::mask::Mask;

/// Whether no value comes out of the pipeline that starts with the first of these commands.
pub fn hides_values(commands: &[ShellCommand], file: &Path) -> bool {
    let keeps_lines = |command: &&ShellCommand| {
        command.is_piped
            && listed("cat grep egrep rg sort uniq head tail", &command.program)
            && !ArgList::parse(&command.args, "").has("-o -c -r")
    };
    let last = commands.iter().find(|command| !keeps_lines(command));
    last.is_some_and(prints_only_names) && {
        // A line without `=`, such as one of a private key, passes these filters whole.
        let text = content(file).unwrap_or_default();
        let (mask, secrets) = (Mask::of(&text), secrets_of(file, &text));
        let is_harmless =
            |name| mask.apply(name) == name && !secrets.iter().any(|it| name.contains(it));
        text.lines().filter_map(|line| line.split('=').next()).all(is_harmless)
    }
}
