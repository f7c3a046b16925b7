//! What is left of a secret after a filter such as `cut` or `sed`.

use super::args::{ArgList, listed};
use super::script::ShellCommand;
use super::search::{Search, extended};

/// This much of a secret tells which one it is, and is of no use to anyone.
pub const HARMLESS_LENGTH: usize = 10;

/// Programs that print their input, or something from which it can be had again.
const PASSING: &str = "cat tac tee sort uniq head tail less more nl rev tr column fold fmt paste \
    strings base64 xxd od hexdump jq cut awk gawk sed gsed perl";

/// Whether the secret comes out, when this line with it goes in.
pub fn lets_through(command: &ShellCommand, line: &str, secret: &str) -> bool {
    let shows = |text: &str| {
        let length = secret.len().min(HARMLESS_LENGTH + 1);
        let mut pieces = (0..=secret.len() - length).filter_map(|at| secret.get(at..at + length));
        pieces.any(|piece| text.contains(piece))
    };
    let is_assignment = line.split_once('=').is_some_and(|(name, _)| !shows(name));
    if is_assignment && prints_only_names(command) {
        return false;
    }
    if let Some(search) = Search::of(command) {
        // The lines around this one are not known, and any of them may be found.
        let is_printed =
            search.prints_lines && search.context > 0 || !search.printed(&[line]).is_empty();
        return search.paths.is_empty() && is_printed;
    }
    let args = ArgList::parse(&command.args, "-c -b -e -F -v");
    // As in `awk /HOME/` and `sed -n /HOME/p`.
    let address = args.operand(0).strip_prefix('/').and_then(|it| it.split_once('/'));
    if let Some((pattern, "" | "p")) =
        address.filter(|_| command.program == "awk" || args.has("-n"))
    {
        return !regex::Regex::new(pattern).is_ok_and(|it| !it.is_match(line));
    }
    let count = args
        .values("-c -b")
        .next()
        .map(|it| it.text.trim_start_matches("1-").trim_start_matches('-'));
    match (command.program.as_str(), count.and_then(|it| it.parse::<usize>().ok())) {
        ("head" | "cut", Some(count)) => shows(line.get(..count).unwrap_or(line)),
        ("tail", Some(count)) => count > HARMLESS_LENGTH,
        ("sed" | "gsed", _) => substituted(&args, line).is_none_or(|left| shows(&left)),
        ("awk" | "gawk", _) => !args.operand(0).contains("length"),
        (program, _) => listed(PASSING, program),
    }
}

/// The line after a `sed` whose script has only `s` commands.
fn substituted(args: &ArgList, line: &str) -> Option<String> {
    let scripts: Vec<&str> = match args.has("-e") {
        true => args.values("-e").map(|it| &*it.text).collect(),
        false => vec![args.operand(0)],
    };
    let mut steps = scripts.iter().flat_map(|script| script.split(';')).take(32);
    steps.try_fold(line.to_owned(), |line, step| {
        let step = step.trim().strip_prefix('s')?;
        let mark = step.chars().next()?;
        let step = step.replace(&format!("\\{mark}"), "\0");
        let parts: Vec<_> =
            step.split(mark).map(|it| it.replace('\0', &mark.to_string())).collect();
        let [_, pattern, replacement, flags] = &parts[..] else { return None };
        let pattern = if args.has("-E -r") { pattern.clone() } else { extended(pattern) };
        let replacement = (1..10).fold(replacement.replace('&', "${0}"), |text, group| {
            text.replace(&format!("\\{group}"), &format!("${{{group}}}"))
        });
        let mut regex = regex::RegexBuilder::new(&pattern);
        let regex =
            regex.case_insensitive(flags.contains(['i', 'I'])).size_limit(1 << 20).build().ok()?;
        let changed = regex.replacen(&line, usize::from(!flags.contains('g')), replacement);
        (changed.len() < 1 << 16).then(|| changed.into_owned())
    })
}

/// Whether all that it prints of lines such as `NAME=value` is their names.
pub fn prints_only_names(command: &ShellCommand) -> bool {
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
