//! Commands that read a file of variables and print no more than their names.

use std::path::Path;

use crate::base::shell::{ArgList, Search, ShellCommand, listed};
use crate::project::secrets::files::content;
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
        let mask = Mask::of(&text);
        text.lines().filter_map(|line| line.split('=').next()).all(|name| mask.apply(name) == name)
    }
}

fn prints_only_names(command: &ShellCommand) -> bool {
    if let Some(search) = Search::of(command) {
        return search.tells_only_names();
    }
    let args = ArgList::parse(&command.args, "-d -f -F -e --delimiter --fields");
    let is = |names, wanted: &str| args.values(names).map(|it| &it.text).eq([wanted]);
    let script = args.values("-e").next().map_or(args.operand(0), |word| &word.text);
    match command.program.as_str() {
        "wc" => true,
        "cut" => is("-d --delimiter", "=") && is("-f --fields", "1") && !args.has("--complement"),
        "awk" | "gawk" => {
            let fields = || script.split('$').skip(1);
            let is_first = |rest: &str| rest.starts_with('1') && !rest.starts_with("10");
            is("-F", "=")
                && script.contains("print")
                && fields().count() > 0
                && fields().all(is_first)
        }
        "sed" | "gsed" => {
            // As in `s/=.*/=<hidden>/` and `s/^\([A-Z_]*\)=.*/\1/`, but the value is in no group.
            let step = script.rsplit(';').next().unwrap_or(script).trim();
            let mark = step.strip_prefix('s').and_then(|rest| rest.chars().next());
            let parts: Vec<&str> = mark.map(|mark| step.split(mark).collect()).unwrap_or_default();
            let [_, pattern, replacement, _] = parts[..] else { return false };
            let ends = ["=.*", "=.+", r"=.\+", "=..*"];
            let name = ends.iter().find_map(|end| pattern.trim_end_matches('$').strip_suffix(end));
            name.is_some_and(|name| name.is_empty() || name.contains('[') && !name.contains('.'))
                && !replacement.contains('&')
                && !args.has("-i --i[n-place]")
        }
        _ => false,
    }
}
