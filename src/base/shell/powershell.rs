//! Splits PowerShell into commands, and puts the common cmdlets into their POSIX form.

use std::iter::Peekable;
use std::str::Chars;

use super::args::listed;
use super::launchers::program_name;
use super::marks::has_secret;
use super::script::{Access, Redirect, UnreadCause};
use super::skim::DEPTH_LIMIT;
use super::walk::Walker;
use super::word::Word;

/// Cmdlets with their aliases and cmd's equivalents, and the program that does the same.
const EQUIVALENTS: &[(&str, &str)] = &[
    ("get-content gc cat type import-csv format-hex", "cat"),
    ("select-string sls findstr", "grep"),
    ("set-content out-file tee-object", "tee"),
    ("add-content ac", "tee -a"),
    ("clear-content clc", "truncate"),
    ("new-item ni", "touch"),
    ("remove-item ri rm del erase rd rmdir", "rm"),
    ("copy-item cpi copy cp", "cp"),
    ("xcopy robocopy", "rsync"),
    ("move-item mi move mv", "mv"),
    ("rename-item rni ren", "mv -i"),
    ("set-location sl chdir cd push-location", "cd"),
    ("get-childitem gci dir ls get-item gi", "ls"),
    ("test-path resolve-path get-acl get-filehash", "test"),
    ("write-output write-host write-error write-warning write", "echo"),
    ("start-sleep select-object where-object sort-object measure-object format-table", "true"),
];

/// Parameters whose value is no file of the command's.
const OTHER_VALUES: &str = "-enc[oding] -erroraction -ea -exc[lude] -inc[lude] -filter \
    -totalcount -tail -head -first -last -context -delimiter -itemtype -type";

/// Those of cmd's programs that change nothing here.
const SWITCHES: &str = "/q /f /i /e /s /h";

type Text<'a> = Peekable<Chars<'a>>;

/// The command that is being read.
#[derive(Default)]
struct Statement {
    words: Vec<Word>,
    word: Option<Word>,
    redirect: Option<Access>,
    input: Vec<Word>,
    /// Its first character, which may be the call operator.
    start: Option<char>,
}

impl Walker {
    /// Returns the lines of its output that have a secret.
    pub fn powershell(&mut self, text: &str) -> Vec<Word> {
        let output = self.deeper(text, |walker| {
            match walker.statements(&mut text.chars().peekable(), None, 0) {
                Ok(output) => output,
                Err(cause) => walker.give_up(text, cause),
            }
        });
        output.into_iter().filter(has_secret).collect()
    }

    fn statements(
        &mut self,
        text: &mut Text,
        end: Option<char>,
        depth: usize,
    ) -> Result<Vec<Word>, UnreadCause> {
        if depth > DEPTH_LIMIT {
            return Err(UnreadCause::TooDeep);
        }
        let (mut statement, mut output) = (Statement::default(), Vec::new());
        loop {
            let next = text.next();
            let part = match next {
                _ if next == end => {
                    output.extend(self.end_statement(statement));
                    return Ok(output);
                }
                None => return Err(UnreadCause::Malformed),
                Some('\'') => Word::literal(until(text, "'")?),
                Some('"') => self.interpolated(text, depth)?,
                Some('@') if text.next_if_eq(&'\'').is_some() => {
                    Word::literal(until(text, "\n'@")?)
                }
                Some('@') if text.next_if_eq(&'"').is_some() => {
                    Word::literal(until(text, "\n\"@")?)
                }
                Some('`') if text.next_if_eq(&'\n').is_some() => Word::default(),
                Some('`') => Word::literal(text.next().unwrap_or_default()),
                Some('$' | '@') if text.peek() == Some(&'(') => continue,
                Some('$') => self.powershell_variable(text),
                Some('(') => self.group(&mut statement, text, depth)?,
                Some('~') if statement.word.is_none() => {
                    Word::of_path(std::env::home_dir().as_deref())
                }
                Some('<') if text.next_if_eq(&'#').is_some() => {
                    until(text, "#>")?;
                    continue;
                }
                Some('#') if statement.word.is_none() => {
                    while text.next_if(|next| *next != '\n').is_some() {}
                    continue;
                }
                Some('>') => {
                    statement.word.take_if(|word| listed("1 2 *", &word.text));
                    self.end_word(&mut statement);
                    let access = text.next_if_eq(&'>').map_or(Access::Write, |_| Access::Append);
                    let joins_streams = text.next_if_eq(&'&').and_then(|_| text.next()).is_some();
                    statement.redirect = (!joins_streams).then_some(access);
                    continue;
                }
                Some(separator @ (';' | '\n' | '|' | '&' | '{')) => {
                    let lines = self.end_statement(std::mem::take(&mut statement));
                    match separator {
                        '|' if text.next_if_eq(&'|').is_none() => statement.input = lines,
                        '{' => {
                            let inner = self.statements(text, Some('}'), depth + 1)?;
                            output.extend(lines.into_iter().chain(inner).filter(has_secret));
                        }
                        _ => output.extend(lines),
                    }
                    statement.start = Some(separator).filter(|it| *it == '&');
                    continue;
                }
                Some(' ' | '\t' | ',') => {
                    self.end_word(&mut statement);
                    continue;
                }
                Some('\\') => Word::literal("/"),
                Some(other) => Word::unquoted(other.encode_utf8(&mut [0; 4])),
            };
            statement.start = statement.start.or(next);
            if self.spend(part.text.len()) && !part.text.is_empty() {
                statement.word.get_or_insert_default().push(&part);
            }
        }
    }

    /// `(…)`, which may hold the arguments of a method such as `[IO.File]::ReadAllText`.
    fn group(
        &mut self,
        statement: &mut Statement,
        text: &mut Text,
        depth: usize,
    ) -> Result<Word, UnreadCause> {
        let method =
            statement.word.as_ref().map(|word| word.text.to_lowercase()).unwrap_or_default();
        let before = self.script.commands.len();
        let values = self.statements(text, Some(')'), depth + 1)?;
        if let Some((_, method)) = method.split_once("file]::") {
            self.script.commands.truncate(before);
            let program = match method {
                "exists" => "test",
                _ if method.contains("read") => "cat",
                _ => "tee",
            };
            self.run(&[&[Word::literal(program)], &values[..values.len().min(1)]].concat(), &[]);
        }
        Ok(values.into_iter().next().unwrap_or_else(Word::unknown))
    }

    fn interpolated(&mut self, text: &mut Text, depth: usize) -> Result<Word, UnreadCause> {
        let mut word = Word::default();
        loop {
            let part = match text.next().ok_or(UnreadCause::Malformed)? {
                '"' => return Ok(word),
                '`' => Word::literal(text.next().unwrap_or_default()),
                '$' if text.next_if_eq(&'(').is_some() => {
                    self.group(&mut Statement::default(), text, depth)?
                }
                '$' => self.powershell_variable(text),
                other => Word::literal(other),
            };
            if self.spend(part.text.len()) {
                word.push(&part);
            }
        }
    }

    /// Just after `$`. The target of an assignment is left as it is written.
    fn powershell_variable(&mut self, text: &mut Text) -> Word {
        let is_name = |c: &char| c.is_alphanumeric() || matches!(c, '_' | ':');
        let name: String = std::iter::from_fn(|| text.next_if(is_name)).collect();
        let name = name.to_uppercase();
        if text.clone().take(8).find(|next| *next != ' ') == Some('=') {
            text.find(|next| *next == '=');
            return Word::literal(format!("${name}="));
        }
        let name = name.trim_start_matches("ENV:");
        let values = self.variable(if name == "USERPROFILE" { "HOME" } else { name });
        values.into_iter().next().unwrap_or_default()
    }

    fn end_word(&mut self, statement: &mut Statement) {
        let Some(word) = statement.word.take() else { return };
        match statement.redirect.take() {
            Some(access) => {
                let path = as_path(&word).path(self.scope.dir.as_deref());
                let position = self.script.commands.len();
                self.script.redirects.extend(path.map(|path| Redirect {
                    path,
                    access,
                    content: None,
                    command: None,
                    position,
                }));
            }
            None => statement.words.push(word),
        }
    }

    fn end_statement(&mut self, mut statement: Statement) -> Vec<Word> {
        self.end_word(&mut statement);
        let Statement { mut words, input, start, .. } = statement;
        // `"set"` is a text, where `set` and `& "set"` are commands.
        let is_name = |word: &Word| word.text.chars().all(char::is_alphabetic);
        if matches!(start, Some('"' | '\'')) && words.iter().all(is_name) {
            return words;
        }
        let assignment =
            words.first().and_then(|word| word.text.strip_prefix('$')?.split_once('='));
        let Some((name, start)) = assignment.map(|(name, it)| (name.to_owned(), it.to_owned()))
        else {
            return self.cmdlet(&words, &input);
        };
        words.splice(..1, (!start.is_empty()).then(|| Word::literal(start)));
        let values = self.cmdlet(&words, &input);
        if let Some(name) = name.strip_prefix("ENV:") {
            self.scope.exported.push((name.to_owned(), Word::join(&values, " ")));
        }
        self.set(name.trim_start_matches("ENV:"), values);
        Vec::new()
    }

    fn cmdlet(&mut self, words: &[Word], input: &[Word]) -> Vec<Word> {
        let Some((name, args)) = words.split_first() else { return Vec::new() };
        if let Some(output) = self.secrets_in_statement(words, input) {
            return output;
        }
        let program = program_name(&name.text);
        if listed("invoke-expression iex", &program) {
            self.powershell(&Word::join(&[args, input].concat(), " "));
            return Vec::new();
        }
        let Some((_, equivalent)) = EQUIVALENTS.iter().find(|(names, _)| listed(names, &program))
        else {
            let output = self.run(words, input);
            // A string by itself is a value, and its quotes are gone by now.
            let is_value = args.is_empty() || name.text.starts_with('.') && name.text.len() > 1;
            return if is_value && program != "pwd" { vec![name.clone()] } else { output };
        };
        if program != *equivalent {
            // Recorded under its own name too, which a ban may use.
            let index = self.script.commands.len();
            self.run(words, &[]);
            self.script.commands.iter_mut().skip(index).for_each(|command| command.wraps = true);
        }
        let (words, input) = posix_form(&program, equivalent, args, input);
        self.run(&words, &input)
    }
}

/// The words of the equivalent command, and its input.
fn posix_form(
    cmdlet: &str,
    equivalent: &str,
    args: &[Word],
    input: &[Word],
) -> (Vec<Word>, Vec<Word>) {
    let mut words = Vec::from_iter(equivalent.split(' ').map(Word::literal));
    let program = equivalent.split(' ').next().unwrap_or(equivalent);
    let (mut operands, mut destination, mut is_forced) = (Vec::new(), None, false);
    let mut values = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let name = arg.text.to_lowercase();
        // Git Bash takes `/s` for a path, so there it is written `//s`.
        let name = name.strip_prefix('/').filter(|it| it.starts_with('/')).unwrap_or(&name);
        let mut add = |option: &str| words.push(Word::literal(option));
        match name {
            "-whatif" | "-noclobber" => return (vec![Word::literal("true")], Vec::new()),
            "/l" if program == "rsync" => add("--dry-run"),
            "/mir" | "/purge" => add("--delete"),
            "-append" => add("-a"),
            "-fo" | "-force" | "/y" => is_forced = true,
            "-pattern" => {
                words.extend([Word::literal("-e")].into_iter().chain(args.next().cloned()))
            }
            "-destination" | "-newname" => destination = args.next().map(as_path),
            name if program == "rm"
                && listed("-r[ecurse] -rf -recurse:true /s /s/q /q/s", name) =>
            {
                add("-r")
            }
            name if listed("-va[lue] -inputobject", name) => values.extend(args.next().cloned()),
            name if listed(OTHER_VALUES, name) => drop(args.next()),
            name if name.starts_with('-') || listed(SWITCHES, name) => {}
            _ if program == "echo" => operands.push(arg.clone()),
            _ if program == "tee" && !operands.is_empty() => values.push(arg.clone()),
            _ => operands.push(as_path(arg)),
        }
    }
    match program {
        "cat" | "rm" if operands.is_empty() => operands = input.to_vec(),
        // Without `-Force`, these leave a file that is there.
        "mv" if !is_forced && cmdlet != "move" => words.push(Word::literal("-i")),
        "touch" if is_forced => words[0] = Word::literal("truncate"),
        "rsync" => {
            operands.truncate(2);
            let is_folder = |it: &&mut Word| cmdlet == "robocopy" || !it.text.contains(['.', '*']);
            operands.first_mut().filter(is_folder).into_iter().for_each(|it| it.text.push('/'));
        }
        _ => {}
    }
    // A variable or an expression may stand for any text.
    let is_text = |word: &Word| word.is_known() && !word.text.is_empty();
    let text = if values.is_empty() { input } else { &values };
    let input =
        if program == "tee" && text.iter().all(is_text) { text.to_vec() } else { Vec::new() };
    (words.into_iter().chain(operands).chain(destination).collect(), input)
}

/// Cmdlets expand wildcards themselves, so quotes make no difference.
fn as_path(word: &Word) -> Word {
    Word::unquoted(&word.text.replace('\\', "/"))
}

fn until(text: &mut Text, end: &str) -> Result<String, UnreadCause> {
    let mut taken = String::new();
    while !taken.ends_with(end) {
        taken.push(text.next().ok_or(UnreadCause::Malformed)?);
    }
    taken.truncate(taken.len() - end.len());
    Ok(taken)
}
