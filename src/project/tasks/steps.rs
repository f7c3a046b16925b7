//! Follows a task through the other tasks that it starts, down to the programs that run.

use std::path::{Component, Path, PathBuf};

use super::named;
use super::programs::{TaskProgram, TaskSource};
use super::task::ProjectTask;
use crate::base::shell::{self, listed, option_name};
use crate::base::sys::fs;
use crate::project::folder::Folder;

/// Tasks can start each other many times over.
const TASK_LIMIT: usize = 64;

const FOLDER_OPTIONS: &str = "-C --directory --dir --cwd --prefix";
/// With these a package manager runs the scripts of other packages.
const WORKSPACE_OPTIONS: &str = "-r --recursive -F --filter -ws --workspaces --workspace";

/// One simple command.
#[derive(Clone, Debug)]
pub struct TaskStep {
    pub dir: PathBuf,
    /// False after `cd $somewhere`. `dir` is then the last folder that was known.
    pub is_dir_known: bool,
    pub words: Vec<String>,
    /// The innermost task that has it.
    pub task: Option<String>,
}

/// Every simple command that the task runs, in order. Nothing outside `root` is followed.
pub fn steps(task: &ProjectTask, root: &Path) -> Vec<TaskStep> {
    let mut walk = StepWalk::new(root);
    walk.task(task, &[]);
    walk.steps
}

/// The same for a line that starts in `dir`, with more arguments for its last command.
pub fn steps_of_line(line: &str, arguments: &[String], dir: &Path, root: &Path) -> Vec<TaskStep> {
    let mut walk = StepWalk::new(root);
    walk.line(line, arguments, dir);
    walk.steps
}

impl TaskStep {
    /// One that belongs to no task.
    pub fn new(dir: &Path, words: Vec<String>) -> Self {
        Self { dir: dir.to_owned(), is_dir_known: true, words, task: None }
    }

    /// Whether it runs a task in each of several packages of a workspace.
    pub fn spans_packages(&self) -> bool {
        shell::launched(&self.words).iter().any(|started| {
            let mut arguments = self.words[started.arguments..].iter().take_while(|it| *it != "--");
            let spreads = |word: &String| {
                listed(WORKSPACE_OPTIONS, option_name(word))
                    || listed("workspace workspaces recursive", word)
            };
            listed("turbo nx lerna", &started.program)
                || listed("npm pnpm yarn bun", &started.program) && arguments.any(spreads)
        })
    }
}

struct StepWalk<'a> {
    root: &'a Path,
    steps: Vec<TaskStep>,
    /// The tasks being followed, each as its file and name.
    open: Vec<(PathBuf, String)>,
    followed: usize,
}

impl<'a> StepWalk<'a> {
    fn new(root: &'a Path) -> Self {
        Self { root, steps: Vec::new(), open: Vec::new(), followed: 0 }
    }

    fn task(&mut self, task: &ProjectTask, arguments: &[String]) {
        self.followed += 1;
        self.open.push((task.path(), task.name.clone()));
        let is_script = task.source == TaskSource::Package;
        let before = is_script.then(|| format!("pre{}", task.name));
        for name in task.needs.iter().chain(&before) {
            if let Some(needed) = self.find(task.source, &task.home, name).first() {
                self.task(needed, &[]);
            }
        }
        for (index, line) in task.lines.iter().enumerate() {
            self.line(line, if index + 1 == task.lines.len() { arguments } else { &[] }, &task.dir);
        }
        self.open.pop();
    }

    fn line(&mut self, line: &str, arguments: &[String], start: &Path) {
        let is_known = |part: &Component| !part.as_os_str().as_encoded_bytes().contains(&b'$');
        let inside = start.strip_prefix(self.root).unwrap_or(start);
        let known: PathBuf = inside.components().take_while(is_known).collect();
        let mut is_dir_known = known == inside;
        let is_plain = known.components().all(|part| matches!(part, Component::Normal(_)));
        let mut dir: PathBuf = self.root.join(known).components().collect();
        if !is_plain {
            dir = fs::resolve(&dir);
        }
        let mut commands = shell::commands(line);
        commands.last_mut().into_iter().for_each(|last| last.extend_from_slice(arguments));
        for words in commands {
            match &words[..] {
                [cd, to] if listed("cd pushd", cd) && (to.contains(['$', '`']) || to == "-") => {
                    is_dir_known = false;
                }
                [cd, to] if listed("cd pushd", cd) => dir = fs::resolve(&dir.join(to)),
                _ => {
                    let task = self.open.last().map(|(_, name)| name.clone());
                    let step = TaskStep { dir: dir.clone(), is_dir_known, words, task };
                    if !self.follow(&step) {
                        self.steps.push(step);
                    }
                }
            }
        }
    }

    /// Whether the step starts tasks, whose steps then stand for it.
    fn follow(&mut self, step: &TaskStep) -> bool {
        if !step.is_dir_known {
            return false;
        }
        for started in shell::launched(&step.words) {
            let arguments = &step.words[started.arguments..];
            let (tasks, passed) = match TaskProgram::named(&started.program) {
                Some(_) if started.is_elsewhere || step.spans_packages() => return false,
                Some(runner) => self.called(&started.program, runner, arguments, &step.dir),
                None => {
                    let is_shell = listed("sh bash", &started.program);
                    let script = step.words.get(started.arguments - usize::from(!is_shell));
                    let script = script.filter(|word| word.contains("script"));
                    let name = script.map(|word| shell::program_name(word)).unwrap_or_default();
                    let name = name.trim_end_matches(".sh");
                    (self.find(TaskSource::Shell, &step.dir, name), Vec::new())
                }
            };
            tasks.iter().for_each(|task| self.task(task, &passed));
            if !tasks.is_empty() {
                return true;
            }
        }
        false
    }

    /// The tasks that a runner's arguments name, and the arguments that it passes on to them.
    fn called(
        &self,
        program: &str,
        TaskProgram { subcommands, source, .. }: &TaskProgram,
        arguments: &[String],
        dir: &Path,
    ) -> (Vec<ProjectTask>, Vec<String>) {
        let takes_several = subcommands.is_empty() && *source != TaskSource::Poe;
        let (mut dir, mut tasks) = (dir.to_owned(), Vec::new());
        // `npm install` and `bun test` are the program's own, whatever scripts there are.
        let mut may_name =
            subcommands.is_empty() || listed("pnpm yarn composer mise pdm tox", program);
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                attached if listed(FOLDER_OPTIONS, option_name(word)) => {
                    let to = attached.map(|it| it.1).or_else(|| words.next().map(String::as_str));
                    dir = fs::resolve(&dir.join(to.unwrap_or_default()));
                }
                _ if word.starts_with('-') || word.contains('=') => {}
                _ if !subcommands.is_empty() && listed(subcommands, word) => may_name = true,
                _ => {
                    may_name |=
                        program == "npm" && word == "test" || program == "bun" && word != "test";
                    if may_name {
                        tasks.extend(self.find(*source, &dir, word));
                    }
                    if !takes_several {
                        return (tasks, words.filter(|word| *word != "--").cloned().collect());
                    }
                }
            }
        }
        (tasks, Vec::new())
    }

    /// `name` may end in `*`. A script that has its program's name starts that program, not itself.
    fn find(&self, source: TaskSource, dir: &Path, name: &str) -> Vec<ProjectTask> {
        if name.is_empty() || self.followed >= TASK_LIMIT || !dir.starts_with(self.root) {
            return Vec::new();
        }
        let prefix = name.ends_with('*').then(|| name.trim_end_matches('*'));
        let is_it = |task: &&ProjectTask| {
            task.source == source
                && prefix.map_or(task.name == name, |prefix| task.name.starts_with(prefix))
                && !self.open.contains(&(task.path(), task.name.clone()))
        };
        named::in_folder(&Folder::at(dir)).iter().filter(is_it).cloned().collect()
    }
}
