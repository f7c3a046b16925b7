//! Follows the environment's secrets through a line, to see whether one is printed.
//!
//! A secret's mark goes where its value would: into other variables, pipes and files. Only one that
//! is left in the line's own output is a leak.

use super::args::{ArgList, listed};
use super::filters::lets_through;
use super::glob::matches;
use super::marks::{MARK, has_secret, marked, secret_names};
use super::script::ShellCommand;
use super::walk::Walker;
use super::word::{UNKNOWN, Word};
use crate::base::model::secret::{in_environment, secret_in, secret_variables};
use crate::base::model::text::pattern;
use crate::base::sys::fs;

/// For a value that only the agent's shell has, as from direnv.
const UNSEEN_VALUE: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6";

/// Each use of a variable looks through these, for a `source` and in its file.
const COMMANDS_SEARCHED: usize = 100;
const SOURCE_LIMIT: u64 = 64 << 10;

impl Walker {
    /// Like `variable`, but it knows the secrets of the files that the line has sourced.
    pub fn variable_or_secret(&self, name: &str) -> Vec<Word> {
        let is_sourced =
            !self.scope.variables.contains_key(name) && self.sourced().iter().any(|it| it == name);
        if is_sourced { vec![Word::literal(marked(name))] } else { self.variable(name) }
    }

    fn sourced(&self) -> Vec<String> {
        let earlier = self.script.commands.iter().take(COMMANDS_SEARCHED);
        let sources = earlier.filter(|it| it.program == "source" || it.program == ".").take(4);
        let files = sources.filter_map(|it| it.args.first()?.path(it.dir.as_deref()));
        let texts = files.filter_map(|file| fs::read_bounded(&file, SOURCE_LIMIT).ok());
        texts
            .flat_map(|it| Vec::from_iter(secret_variables(&fs::decode(&it)).map(str::to_owned)))
            .collect()
    }

    /// The lines of a command's output that have a secret, unless there are none.
    pub fn secrets_printed_by(&self, command: &ShellCommand) -> Option<Vec<Word>> {
        let args = || ArgList::parse(&command.args, "-u --unset");
        let named = |args: ArgList| {
            let values = args.operands.iter().flat_map(|name| self.variable_or_secret(&name.text));
            values.collect::<Vec<_>>()
        };
        let mut lines = match command.program.as_str() {
            "echo" | "printf" if !command.args.iter().any(has_secret) => return None,
            // As in `printf -v name` and `printf '%.4s'`.
            "printf" if args().has("-v") || args().operand(0).contains("%.") => return None,
            "echo" | "printf" => vec![Word::literal(Word::join(&command.args, " "))],
            "env" if args().has("-i --ignore-environment --help --version") => return None,
            "env" if args().operands.iter().all(|word| word.text.contains('=')) => {
                self.listed(|name| args().values("-u --unset").all(|it| it.text != name))
            }
            "set" if command.args.is_empty() => self.listed(|_| true),
            "printenv" | "export" | "declare" | "typeset" if args().operands.is_empty() => {
                self.listed(|_| !args().has("-f -F -a -A --help --version"))
            }
            "printenv" => named(args()),
            "export" | "declare" | "typeset" if args().has("-p") => named(args()),
            "ls" | "cat" if in_drive(command).is_some() => {
                let wanted = in_drive(command)?;
                self.listed(|name| matches(&wanted, &name.to_lowercase()))
            }
            "awk" | "jq" if command.input.is_empty() => match args().operand(0) {
                "env" | "$ENV" => self.listed(|_| true),
                _ => self.printed_by_code(command),
            },
            program if is_interpreter(program) => self.printed_by_code(command),
            _ => {
                command.input.iter().filter(|line| comes_through(command, line)).cloned().collect()
            }
        };
        lines.retain(has_secret);
        (!lines.is_empty()).then(|| [lines, vec![Word::unknown()]].concat())
    }

    /// `NAME=value` for each wanted secret of the environment that the line has left as it is.
    fn listed(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Word> {
        let names = in_environment().into_iter().map(|(name, _)| name).chain(self.sourced());
        let names =
            names.filter(|it| is_wanted(it) && self.variable_or_secret(it).iter().any(has_secret));
        names.map(|name| Word::literal(format!("{name}={}", marked(&name)))).collect()
    }

    /// For a program on the command line that prints a variable, or all of them, as it is.
    fn printed_by_code(&self, command: &ShellCommand) -> Vec<Word> {
        let code = Word::join(&[&command.args[..], &command.input].concat(), " ");
        if !["environ", "getenv", ".env", "ENV"].iter().any(|word| code.contains(word)) {
            return Vec::new();
        }
        let printing = pattern!(
            r#"(?xm) (?: ^ | [\ ;{] ) (?: p?print | console\.(?:log|error) | puts | -p ) [(\ ]
            (?: [^\n()]*? (?: [,+]\ * | \{ ) )? (?: dict\( | JSON\.stringify\( )?
            (?: os\.environ(?:\.get)? | os\.getenv | process\.env | \$?ENV(?:IRON)? )
            (?: \.([[:word:]]+) | \{([[:word:]]+)\} | \[["']([[:word:]]+)["']\] | \(["']([[:word:]]+)["'][^()]*\) )? \ * (?: [),};] | $ )"#
        );
        let printed = |found: regex::Captures| {
            let name = found.iter().skip(1).flatten().next().map(|name| name.as_str());
            self.listed(|it| name.is_none_or(|name| name == it))
        };
        printing.captures_iter(&code).take(32).flat_map(printed).collect()
    }

    /// The output of a PowerShell statement, if a secret goes into it or comes out of it.
    pub fn secrets_in_statement(&self, words: &[Word], input: &[Word]) -> Option<Vec<Word>> {
        let (first, args) = words.split_first()?;
        let (name, has) = (first.text.to_lowercase(), |names| {
            args.iter().any(|arg| listed(names, &arg.text.to_lowercase()))
        });
        if let Some((_, wanted)) = name.split_once("environment]::getenvironmentvariable") {
            return Some(
                self.listed(|it| {
                    wanted == format!("s{UNKNOWN}") || it.eq_ignore_ascii_case(wanted)
                }),
            );
        }
        if has_secret(first) && args.is_empty() {
            // As in `[bool]$env:NAME`, `if($env:NAME)` and `$env:NAME.Length`.
            let is_test = name.starts_with(['[', '!']) || name.starts_with(&format!("if{UNKNOWN}"));
            return (is_test || name.contains(&format!("{MARK}.")) && !name.ends_with(".value"))
                .then(|| vec![Word::unknown()]);
        }
        // As in `cmd /c set`, `echo %NAME%` and `"${env:NAME}"`.
        let is_dump = args.is_empty() && listed("set env printenv", &name);
        let text = Word::join(words, " ").to_lowercase();
        let is_echo = args.is_empty() || listed("echo write-output write-host", &name);
        if is_dump || is_echo && (text.contains('%') || text.contains("{env:")) {
            let is_named = |it: &str| {
                [format!("%{it}%"), format!("{{env:{it}}}")].iter().any(|it| text.contains(it))
            };
            let lines = self.listed(|it| is_dump || is_named(&it.to_lowercase()));
            return Some(lines).filter(|lines| !lines.is_empty());
        }
        if has("-name") && args.iter().any(|arg| arg.text.to_lowercase().starts_with("env:")) {
            return Some(vec![Word::unknown()]);
        }
        let lines = input.iter().filter(|line| has_secret(line));
        let sought = args.last().map(|arg| arg.text.to_lowercase()).unwrap_or_default();
        let is_kept = |line: &&Word| {
            let variable = line.text.split('=').next().unwrap_or_default().to_lowercase();
            match &*name {
                "where-object" | "where" | "?" | "select-string" | "sls" | "findstr" => {
                    let is_found = |it: &str| {
                        matches(&format!("*{}*", it.trim_matches(['^', '$'])), &variable)
                    };
                    sought.split('|').any(is_found) != has("-notlike -notmatch -ne")
                }
                "select-object" | "select" | "format-table" | "ft" => {
                    !has("name key") || has("value")
                }
                _ => listed(
                    "sort-object sort format-list fl out-string out-host write-output write-host convertto-json",
                    &name,
                ),
            }
        };
        Some(Vec::from_iter(lines.filter(is_kept).cloned())).filter(|kept| !kept.is_empty())
    }
}

/// The pattern for names that follows PowerShell's `env:`, in lower case.
fn in_drive(command: &ShellCommand) -> Option<String> {
    let path = command.args.first()?.text.to_lowercase();
    let wanted = path.strip_prefix("env:")?.trim_start_matches('/');
    Some(if wanted.is_empty() { "*" } else { wanted }.to_owned())
}

fn is_interpreter(program: &str) -> bool {
    listed(
        "python py node bun ruby perl",
        program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
    )
}

fn comes_through(command: &ShellCommand, line: &Word) -> bool {
    secret_names(std::slice::from_ref(line)).iter().any(|name| {
        let value = std::env::var(name).unwrap_or_else(|_| UNSEEN_VALUE.to_owned());
        let secret = secret_in(name, &value).unwrap_or(&value);
        lets_through(command, &line.text.replace(&marked(name), &value), secret)
    })
}
