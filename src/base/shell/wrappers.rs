//! Records one command, and follows it into the commands that it starts.

use super::args::{ArgList, listed};
use super::effects::submodules;
use super::expand::unescape;
use super::find;
use super::launchers::{LaunchKind, XARGS_VALUED, is_assignment, launch, program_name};
use super::programs::GitCall;
use super::script::ShellCommand;
use super::walk::Walker;
use super::word::{UNKNOWN, Word};
use crate::base::sys::git::WorkTree;

impl Walker {
    pub fn run(&mut self, words: &[Word], input: &[Word]) -> Vec<Word> {
        let Some((name, args)) = words.split_first() else { return Vec::new() };
        let command = ShellCommand {
            program: program_name(&name.text),
            args: args.to_vec(),
            dir: self.scope.dir.clone(),
            env: self.scope.exported.clone(),
            input: input.to_vec(),
            runner: self.scope.runner.clone(),
            ..ShellCommand::default()
        };
        let environment = command.env.iter().map(|(name, value)| name.len() + value.len() + 48);
        if !(self.spend(environment.sum()) && self.spend_on(words) && self.spend_on(input)) {
            return vec![Word::unknown()];
        }
        let (index, program) = (self.script.commands.len(), command.program.clone());
        self.script.commands.push(command);
        match self.look_inside(&program, args, input) {
            Some(output) => {
                self.script.commands[index].wraps = true;
                output
            }
            None => (self.secrets_printed_by(&self.script.commands[index]))
                .or_else(|| self.builtin(&program, args))
                .unwrap_or_else(|| {
                    output_of(&self.script.commands[index]).unwrap_or_else(|| vec![Word::unknown()])
                }),
        }
    }

    /// `None` if the program is not one that starts others.
    fn look_inside(&mut self, program: &str, args: &[Word], input: &[Word]) -> Option<Vec<Word>> {
        Some(match program {
            "eval" => self.source(&Word::join(args, " "), input),
            "trap" => self.in_subshell(|walker| {
                walker.source(&Word::join(&args[..args.len().min(1)], ""), &[])
            }),
            "watch" => {
                let line = Word::join(ArgList::leading(args, "-n --interval").1, " ");
                self.in_subshell(|walker| walker.source(&line, &[]))
            }
            "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" => self.shell(args, input)?,
            "su" => {
                let line =
                    ArgList::parse(args, "-c --command").values("-c --command").next()?.clone();
                self.in_subshell(|walker| walker.source(&line.text, input))
            }
            "pwsh" | "powershell" | "cmd" => {
                let is_flag =
                    |word: &Word| listed("-c[ommand] /c //c /k //k", &word.text.to_lowercase());
                let line = Word::join(&args[args.iter().position(is_flag)? + 1..], " ");
                self.in_subshell(|walker| {
                    [vec![Word::unknown()], walker.powershell(&line)].concat()
                })
            }
            "git" => self.in_submodules(args)?,
            "xargs" => self.xargs(args, input),
            "find" => {
                let find = find::parse(args);
                for action in &find.actions {
                    self.start_for_each(action, "{}", &find.results);
                }
                find.results
            }
            _ => self.wrapped(program, args, input)?,
        })
    }

    /// `git submodule foreach`.
    fn in_submodules(&mut self, args: &[Word]) -> Option<Vec<Word>> {
        let at = args.iter().position(|word| word.text == "foreach")?;
        let git =
            GitCall::of(self.script.commands.last()?).filter(|it| it.subcommand == "submodule")?;
        let line = Word::join(ArgList::leading(&args[at + 1..], "").1, " ");
        for dir in WorkTree::containing(&git.dir?).iter().flat_map(|tree| submodules(&tree.root)) {
            self.in_subshell(|walker| {
                walker.scope.dir = Some(dir);
                walker.source(&line, &[])
            });
        }
        Some(vec![Word::unknown()])
    }

    fn start(&mut self, words: &[Word], input: &[Word]) -> Vec<Word> {
        self.deeper(&Word::join(words, " "), |walker| walker.run(words, input))
    }

    fn start_for_each(&mut self, words: &[Word], placeholder: &str, values: &[Word]) {
        for value in values {
            if !self.spend_on(words) {
                return;
            }
            let words: Vec<Word> = words.iter().map(|it| it.filled(placeholder, value)).collect();
            self.in_subshell(|walker| walker.start(&words, &[]));
        }
    }

    fn wrapped(&mut self, program: &str, args: &[Word], input: &[Word]) -> Option<Vec<Word>> {
        let launch = launch(program, args).filter(|it| it.kind != LaunchKind::Possible)?;
        let assigned = launch.words.iter().take_while(|word| is_assignment(&word.text)).count();
        let (assigned, words) = launch.words.split_at(assigned);
        words.first()?;
        Some(self.in_subshell(|walker| {
            launch.folders.iter().for_each(|dir| walker.change_dir(dir));
            let assigned = assigned.iter().filter_map(|word| word.text.split_once('='));
            walker.scope.exported.extend(assigned.map(|(name, it)| (name.into(), it.into())));
            if launch.kind == LaunchKind::Environment {
                walker.scope.runner.get_or_insert_with(|| launch.name.clone());
            }
            walker.start(words, input)
        }))
    }

    fn shell(&mut self, args: &[Word], input: &[Word]) -> Option<Vec<Word>> {
        let (options, rest) = ArgList::leading(args, "-o -O --rcfile");
        let (text, arguments, input) = if options.has("-n") {
            return Some(Vec::new());
        } else if options.has("-c") {
            (rest.first()?.text.clone(), rest.get(2..).unwrap_or_default(), input)
        } else if rest.first().is_none_or(|file| file.text == "-") || options.has("-s") {
            (Word::join(input, "\n"), rest, &[][..])
        } else {
            return None;
        };
        Some(self.in_subshell(|walker| {
            for (name, value) in walker.scope.exported.clone() {
                walker.set(&name, vec![Word::literal(value)]);
            }
            walker.scope.arguments = arguments.to_vec();
            walker.source(&text, input)
        }))
    }

    fn xargs(&mut self, args: &[Word], input: &[Word]) -> Vec<Word> {
        let (options, words) = ArgList::leading(args, XARGS_VALUED);
        if words.is_empty() {
            return input.to_vec();
        }
        let values: Vec<Word> = input.iter().flat_map(Word::fields).collect();
        let placeholder = options.values("-I -J --replace").next().map(|word| word.text.as_str());
        match placeholder.or(options.has("-i --replace").then_some("{}")) {
            Some(placeholder) if values.is_empty() => {
                self.start_for_each(words, placeholder, &[Word::unknown()]);
            }
            Some(placeholder) => self.start_for_each(words, placeholder, &values),
            None => drop(self.in_subshell(|it| it.start(&[words, &values].concat(), &[]))),
        }
        vec![Word::unknown()]
    }

    /// `None` if the program is not one that changes the shell itself.
    fn builtin(&mut self, program: &str, args: &[Word]) -> Option<Vec<Word>> {
        let operands = || ArgList::parse(args, "-d -n -p -t -u").operands;
        match program {
            "cd" | "pushd" => match operands().first() {
                Some(dir) if dir.text == "-" => self.change_dir(self.variable("OLDPWD").first()?),
                Some(dir) => self.change_dir(dir),
                None => self.change_dir(self.variable("HOME").first()?),
            },
            "popd" => self.scope.dir = self.scope.trail.pop().flatten(),
            "read" | "mapfile" | "readarray" => {
                let input = &self.script.commands.last()?.input;
                let lines = if input.is_empty() { vec![Word::unknown()] } else { input.clone() };
                operands().iter().for_each(|name| self.set(&name.text, lines.clone()));
            }
            "unset" => operands().iter().for_each(|name| {
                self.set(&name.text, vec![Word::default()]);
                self.scope.exported.retain(|(exported, _)| *exported != name.text);
            }),
            "export" => operands().iter().for_each(|name| {
                let value = Word::join(&self.variable(&name.text), " ");
                self.scope.exported.push((name.text.clone(), value));
            }),
            _ => return None,
        }
        Some(Vec::new())
    }

    fn change_dir(&mut self, to: &Word) {
        let dir = to.paths(self.scope.dir.as_deref()).into_iter().next();
        let dir = dir.filter(|dir| to.found.is_none() && dir.as_os_str().len() < 4096);
        self.scope.trail.push(std::mem::replace(&mut self.scope.dir, dir));
    }
}

/// What a program prints, where that can name a file or be run as a command.
fn output_of(command: &ShellCommand) -> Option<Vec<Word>> {
    let parsed = || ArgList::parse(&command.args, "-p --tmpdir");
    let first_path = || parsed().operands.first()?.path(command.dir.as_deref());
    let line = match command.program.as_str() {
        "echo" => {
            let flags = command.args.iter().take_while(|it| listed("-n -e -ne -en", &it.text));
            match &command.args[flags.count()..] {
                [only] if only.glob.is_some() || only.found.is_some() => only.clone(),
                words if words.len() < command.args.len() => {
                    Word::literal(unescape(&Word::join(words, " ")))
                }
                words => Word::literal(Word::join(words, " ")),
            }
        }
        "printf" => match command.args.split_first()? {
            (format, rest) if listed(r"%s %s\n %s\0", &format.text) => return Some(rest.to_vec()),
            (format, []) => Word::literal(unescape(&format.text).trim_end_matches('\n')),
            _ => return None,
        },
        "cat" | "sort" | "uniq" if parsed().operands.is_empty() && !command.input.is_empty() => {
            return Some(command.input.clone());
        }
        "true" | ":" => return Some(Vec::new()),
        "ls" => {
            let is_listed = |word: &&Word| {
                parsed().has("-d") || command.paths(word).iter().all(|path| path.is_file())
            };
            let operands = parsed().operands;
            if command.args.is_empty() {
                return Some(vec![Word::unquoted("*")]);
            }
            let is_plain = !operands.is_empty() && operands.iter().take(8).all(is_listed);
            return is_plain.then(|| operands.into_iter().cloned().collect());
        }
        "pwd" => Word::of_path(command.dir.as_deref()),
        "realpath" | "readlink" => Word::of_path(first_path().as_deref()),
        "dirname" if parsed().operands.first()?.found.is_none() => {
            Word::of_path(first_path()?.parent())
        }
        "which" | "command" => (*parsed().operands.first()?).clone(),
        "mktemp" => Word::of_path(Some(&std::env::temp_dir().join(format!("tmp.{UNKNOWN}")))),
        "git" => {
            let git = GitCall::of(command)?;
            match (git.subcommand, Word::join(git.args, " ").as_str()) {
                ("rev-parse", "--show-toplevel") => {
                    Word::of_path(Some(&WorkTree::containing(&git.dir?)?.root))
                }
                ("rev-parse", "--abbrev-ref HEAD") | ("branch", "--show-current") => {
                    Word::literal("HEAD")
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(vec![line])
}
