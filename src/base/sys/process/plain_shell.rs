//! Runs a line on a Windows that has no `sh`: commands, `cd`, `&&`, pipes and assignments. The shell
//! is that of `deno task`.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;

use deno_task_shell::parser::{self, SequentialList};
use deno_task_shell::{
    ExecutableCommand, ExecuteResult, FutureExecuteResult, KillSignal, ShellCommand,
    ShellCommandContext,
};

use super::RUN_LINE;
use crate::base::model::text::pattern;
use crate::base::shell::{self, is_assignment, listed};

/// What a shell reports for a program that is missing.
const NOT_FOUND: i32 = 127;
const REMEDY: &str = "Git for Windows brings `sh` and its utilities, and editgate then uses them.";
const ONLY_IN_SH: &str = "[ [[ . alias command eval exec local read shift source trap type ulimit \
    umask wait";
const WAIT_FOR_INPUT: &str = "cat head xargs";
const OTHERS_BUILT_IN: &str =
    ": cd cp echo exit export false mkdir mv pwd rm set shopt sleep test true unset";

pub fn run(line: &str) -> i32 {
    let programs = programs(line);
    let ran = read(line, &programs).map_err(|what| {
        format!("This line needs `sh` for {what}, and this machine has none. {REMEDY}")
    });
    match ran.and_then(|list| execute(list, programs).map_err(|error| error.to_string())) {
        Ok(code) => code,
        Err(cause) => {
            let _ = writeln!(std::io::stderr(), "{cause}");
            NOT_FOUND
        }
    }
}

fn execute(list: SequentialList, programs: Vec<String>) -> std::io::Result<i32> {
    let command = |name: &String| -> Option<(String, Rc<dyn ShellCommand>)> {
        match name {
            _ if listed(WAIT_FOR_INPUT, name) && programs.len() > 1 => {
                Some((name.clone(), Rc::new(InOwnProcess(name.clone()))))
            }
            _ if listed(WAIT_FOR_INPUT, name) || listed(OTHERS_BUILT_IN, name) => None,
            _ => Some((name.clone(), Rc::new(Program(name.clone())))),
        }
    };
    let commands: HashMap<_, _> = programs.iter().filter_map(command).collect();
    let (variables, dir) = (std::env::vars_os().collect(), std::env::current_dir()?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let work = deno_task_shell::execute(list, variables, dir, commands, KillSignal::default());
    Ok(tokio::task::LocalSet::new().block_on(&runtime, work))
}

/// The shell has one thread, so a command of its own that waits would hold up the one that feeds it.
struct InOwnProcess(String);

impl ShellCommand for InOwnProcess {
    fn execute(&self, mut context: ShellCommandContext) -> FutureExecuteResult {
        let arguments = context.args.iter().map(|word| word.to_string_lossy().into_owned());
        let words: Vec<_> = [self.0.clone()].into_iter().chain(arguments).collect();
        context.args = vec![RUN_LINE.into(), shell::quoted(&words).into()];
        let editgate = std::env::current_exe().unwrap_or_default();
        ExecutableCommand::new(self.0.clone(), editgate).execute(context)
    }
}

/// A program as Windows finds it: `./gradlew` is `gradlew.bat`, and `.bin/jest` is `jest.cmd`.
struct Program(String);

impl ShellCommand for Program {
    fn execute(&self, mut context: ShellCommandContext) -> FutureExecuteResult {
        let (name, dir) = (&self.0, context.state.cwd());
        let path = context.state.get_var("PATH".as_ref());
        let is_program = |file: &PathBuf| {
            file.extension()
                .is_some_and(|it| listed("exe com cmd bat", &it.to_string_lossy().to_lowercase()))
        };
        if let Some(program) =
            which::which_in_all(name, path, dir.clone()).into_iter().flatten().find(is_program)
        {
            return ExecutableCommand::new(name.clone(), program).execute(context);
        }
        let cause = match dir.join(name).is_file() {
            true => format!("{name} is a script, which needs `sh`, and this machine has none."),
            false => format!("{name}: command not found. This machine has no `sh`."),
        };
        let _ = context.stderr.write_line(&format!("{cause} {REMEDY}"));
        Box::pin(std::future::ready(ExecuteResult::from_exit_code(NOT_FOUND)))
    }
}

fn programs(line: &str) -> Vec<String> {
    let commands = shell::split(line).unwrap_or_default().into_iter();
    let words = commands.filter_map(|it| it.words.into_iter().find(|it| !is_assignment(&it.text)));
    words.map(|word| word.text).collect()
}

/// The error names what this shell lacks.
fn read(line: &str, programs: &[String]) -> Result<SequentialList, String> {
    if let Some(word) = programs.iter().find(|word| listed(ONLY_IN_SH, word)) {
        return Err(format!("`{word}`"));
    }
    parser::parse(&respelled(line)?).map_err(|error| {
        // The reason is followed by the rest of the line.
        let rest = error.to_string().lines().nth(1).map(|rest| rest.trim().to_owned());
        format!("`{}`", rest.as_deref().unwrap_or(line))
    })
}

/// This shell would take `\'` and `${NAME}` for plain text, and so too the expansions that it lacks.
/// It also finds a variable only if it was set in upper case.
fn respelled(line: &str) -> Result<String, String> {
    let special = pattern!(
        r#"(?s)'[^']*'|\\.|"|(?:^|[;&|(\n])\s*\w+=|\$\{\w+\}|\$(?:\{[^}]*\}?|\(\(|[\d@!])"#
    );
    let (mut text, mut done, mut in_quotes) = (String::new(), 0, false);
    while let Some(found) = special.find_at(line, done) {
        text += &line[done..found.start()];
        done = found.end();
        match found.as_str() {
            "\"" => {
                in_quotes = !in_quotes;
                text.push('"');
            }
            quoted if quoted.starts_with('\'') && in_quotes => {
                done = found.start() + 1;
                text.push('\'');
            }
            r"\'" if !in_quotes => text += "\"'\"",
            assignment if assignment.ends_with('=') && !in_quotes => {
                text += &assignment.to_uppercase()
            }
            plain if !plain.starts_with('$') => text += plain,
            expansion => {
                let name = pattern!(r"^\$\{([A-Za-z_]\w*)\}$").captures(expansion);
                text += &format!("${}\"\"", &name.ok_or_else(|| format!("`{expansion}`"))?[1]);
            }
        }
    }
    Ok(text + &line[done..])
}
