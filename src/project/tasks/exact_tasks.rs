//! What a task or a shell script runs, if its file has nothing that could change or excuse that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::programs::{MISE_FILES, TaskProgram, TaskSource};
use crate::base::formats::document::{entries, items};
use crate::base::formats::recipes::{Dialect, Recipe, RecipeFile};
use crate::base::model::text::pattern;
use crate::base::shell::{self, Separator, SimpleCommand, TypedWord, fits, joined, listed};
use crate::base::sys::fs;
use crate::project::environment::Environment;
use crate::project::folder::Folder;

/// A command that starts one task.
pub struct TaskCall {
    pub source: TaskSource,
    program: String,
    /// For a shell script, its path.
    name: String,
    pub dir: PathBuf,
    arguments: Vec<TypedWord>,
}

pub enum TaskPart {
    /// It has a shell to itself.
    Line(String),
    /// It shares its shell with the parts that follow.
    InScript(SimpleCommand),
    /// Words that stand for something that is not followed.
    Unread(Vec<TypedWord>),
}

impl TaskCall {
    pub fn of(words: &[TypedWord], dir: &Path, root: &Path) -> Option<Self> {
        let (program, mut rest) = (words[0].text.clone(), &words[1..]);
        let mut dir = dir.to_owned();
        let Some(TaskProgram { source, .. }) = TaskProgram::named(&program) else {
            return Self::of_script(words, dir, root);
        };
        let (quiet, folder) = match (source, &*program) {
            (TaskSource::Make, _) => ("-s --silent --no-print-directory", "-C"),
            (_, "npm") => ("-s --silent", "--prefix"),
            (_, "pnpm") => ("-s --silent", "-C --dir"),
            (_, "yarn" | "bun") => ("--silent", ""),
            (TaskSource::Just | TaskSource::Mise | TaskSource::Taskfile, _) => ("", ""),
            _ => return None,
        };
        let mut own: Vec<&str> = Vec::new();
        let is_named = |own: &[&str]| own.last().is_some_and(|it| !listed("run run-script r", it));
        while let [word, after @ ..] = rest {
            // The others pass on whatever follows the task's name.
            let takes_options = !is_named(&own) || listed("npm make gmake", &program);
            rest = match after {
                _ if takes_options && listed(quiet, &word.text) => after,
                [to, after @ ..] if takes_options && listed(folder, &word.text) => {
                    dir = to.is_literal().then(|| fs::resolve(&dir.join(&to.text)))?;
                    after
                }
                _ if is_named(&own) => break,
                _ => {
                    own.push(
                        (word.is_literal() && !word.text.starts_with('-')).then_some(&word.text)?,
                    );
                    after
                }
            };
        }
        let name = match (source, &own[..]) {
            (TaskSource::Package, ["run" | "run-script", name])
            | (TaskSource::Mise, ["run" | "r", name])
            | (TaskSource::Make | TaskSource::Just | TaskSource::Taskfile, [name]) => name,
            (_, ["test" | "t"]) if program == "npm" => "test",
            // Any other word may be one of the program's own commands.
            (_, [name])
                if listed("pnpm yarn mise", &program) && fits("test*|lint*|type*", name) =>
            {
                name
            }
            _ => return None,
        };
        let (source, name, arguments) = (*source, name.to_owned(), rest.to_vec());
        dir.starts_with(root).then_some(Self { source, program, name, dir, arguments })
    }

    fn of_script(words: &[TypedWord], dir: PathBuf, root: &Path) -> Option<Self> {
        let at = usize::from(listed("sh bash", &words[0].text));
        let script =
            words.get(at).filter(|it| it.is_literal() && (at == 1 || it.text.contains('/')))?;
        let path = fs::resolve(&dir.join(&script.text));
        let text = fs::decode(&fs::read_bounded(&path, 64 << 10).ok()?);
        let shebang = pattern!(r"\A#! ?(?:/usr)?/bin/(?:env )?(sh|bash)\n").captures(&text);
        let program = if at == 1 { &words[0].text } else { &shebang?[1].to_owned() };
        // A package's program is known by its name.
        let is_installed = script.text.contains(".bin/") || script.text.contains("venv/");
        let can_start = at == 1 || which::which(&path).is_ok();
        (path.starts_with(root) && can_start && !is_installed).then_some(Self {
            source: TaskSource::Shell,
            program: program.clone(),
            name: path.to_str()?.to_owned(),
            dir,
            arguments: words[at + 1..].to_vec(),
        })
    }

    /// One spelling for all the ways to start it.
    pub fn words(&self) -> Vec<TypedWord> {
        [self.words_for(&self.name), self.arguments.clone()].concat()
    }

    fn words_for(&self, name: &str) -> Vec<TypedWord> {
        let run = matches!(self.source, TaskSource::Package | TaskSource::Mise).then_some("run");
        [Some(&*self.program), run, Some(name)]
            .into_iter()
            .flatten()
            .map(TypedWord::literal)
            .collect()
    }

    pub fn parts(&self, root: &Path) -> Option<Vec<TaskPart>> {
        let folder = Folder::at(&self.dir);
        let parts = match self.source {
            TaskSource::Package => self.package_script(&folder, root),
            TaskSource::Shell => self.shell_script(),
            _ if !self.arguments.is_empty() => None,
            TaskSource::Mise => self.mise_task(&folder),
            TaskSource::Taskfile => self.taskfile_task(&folder),
            _ => self.recipe(&folder, root),
        }?;
        // Each program has variables and templates of its own.
        let is_open =
            |line: &str| line.contains(['$', '`']) || line.contains("{{") || line.contains("{%");
        let is_certain = |part: &TaskPart| match part {
            TaskPart::Line(line) => !is_open(line),
            TaskPart::InScript(command) => !is_open(&joined(&command.words)),
            TaskPart::Unread(_) => true,
        };
        parts.iter().all(is_certain).then_some(parts)
    }

    fn package_script(&self, folder: &Folder, root: &Path) -> Option<Vec<TaskPart>> {
        let scripts = &folder.readable("package.json")["scripts"];
        let passed = match self.arguments.split_first() {
            // The others may pass the dashes on too.
            Some((first, rest)) if first.text == "--" => (self.program == "npm").then_some(rest)?,
            Some(_) if self.program == "npm" => return None,
            _ => &self.arguments,
        };
        let script = scripts[&self.name].as_str().filter(|it| !it.contains('#'))?;
        // Whether these run depends on the manager and its settings.
        let around = |when: &str| {
            let name = format!("{when}{}", self.name);
            scripts.get(&name).map(|_| TaskPart::Unread(self.words_for(&format!("its {name}"))))
        };
        let line = TaskPart::Line(format!("{script} {}", joined(passed)));
        (!changes_scripts(&self.program, &self.dir, root))
            .then(|| [around("pre"), Some(line), around("post")].into_iter().flatten().collect())
    }

    fn shell_script(&self) -> Option<Vec<TaskPart>> {
        let text = fs::read_text(Path::new(&self.name)).ok()?;
        let folder = Path::new(&self.name).parent()?.to_str()?;
        let is_plain = !folder.contains(['"', '$', '`', '\\']) && !text.contains('\r');
        let text = text.replace("\"$(dirname \"$0\")", &format!("\"{folder}"));
        let passed = format!(" {}", joined(&self.arguments));
        let all = shell::split(&text.replace(" \"$@\"", &passed)).filter(|_| is_plain)?;
        let ends_at_failure = all.first().is_some_and(|it| joined(&it.words).starts_with("set -e"));
        // `set -e` overlooks a failure before `&&`, and without it only the last line counts.
        let joiner = if ends_at_failure { Separator::Sequence } else { Separator::And };
        let is_intact =
            |it: &SimpleCommand| !it.is_nested && (it.then == joiner || it.then == Separator::End);
        all.iter().all(is_intact).then(|| all.into_iter().map(TaskPart::InScript).collect())
    }

    fn mise_task(&self, folder: &Folder) -> Option<Vec<TaskPart>> {
        let file = MISE_FILES[..2].iter().find(|it| folder.has(it))?;
        // Another file, or a script of the task's name, may replace it.
        let is_rival =
            |name: &str| name != *file && fits("mise*.toml|.mise*.toml|mise|.mise", name);
        let has_script = ["mise-tasks", ".mise-tasks"].iter().any(|tasks| {
            let script = self.dir.join(tasks).join(self.name.replace(':', "/"));
            let mut beside = fs::children(script.parent().unwrap_or(&self.dir));
            script.join("_default").exists()
                || beside.any(|it| it.is_file() && it.file_stem() == script.file_name())
        });
        let settings = folder.readable(file);
        let is_alone = !folder.names().any(is_rival) && !has_script && !folder.has(".config/mise");
        let is_plain =
            settings.get("task_config").is_none() && !folder.contains(file, "shell_args");
        lines_of(&settings["tasks"][&self.name], "run", "description alias quiet silent hide")
            .filter(|_| is_alone && is_plain)
    }

    fn taskfile_task(&self, folder: &Folder) -> Option<Vec<TaskPart>> {
        let file = TaskProgram::named("task")?.files.iter().find(|it| folder.has(it))?;
        let settings = folder.readable(file);
        lines_of(&settings["tasks"][&self.name], "cmds", "desc summary aliases silent")
            .filter(|_| entries(&settings).all(|(key, _)| listed("version tasks silent", key)))
    }

    fn recipe(&self, folder: &Folder, root: &Path) -> Option<Vec<TaskPart>> {
        let dialect = if self.source == TaskSource::Make { Dialect::Make } else { Dialect::Just };
        let text = dialect.file_names().into_iter().find_map(|name| folder.text(name))?;
        let is_plain = match dialect {
            Dialect::Make => {
                is_plain_makefile(&text, &Environment::of_agent(root, &self.dir, false))
            }
            Dialect::Just => !pattern!(
                r"(?m)^(export |unexport |set |import\b|mod\b|\[[^dg]|\s+@?#!|\S.*(\$\w|&&))"
            )
            .is_match(&text),
        };
        let (file, mut parts) = (RecipeFile::parse(&text, dialect), Vec::new());
        self.add_recipe(&file, &self.name, &mut BTreeSet::new(), &mut parts);
        is_plain.then_some(parts)
    }

    fn add_recipe(
        &self,
        file: &RecipeFile,
        goal: &str,
        done: &mut BTreeSet<String>,
        parts: &mut Vec<TaskPart>,
    ) {
        if !done.insert(goal.to_owned()) {
            return;
        }
        let of = |target: &str| {
            Vec::from_iter(
                file.recipes.iter().filter(|it| it.targets.iter().any(|it| it == target)),
            )
        };
        // make does nothing for a goal that is up to date, as a folder called `test` always is.
        let always_runs = self.source == TaskSource::Just
            || !self.dir.join(goal).exists()
            || of(".PHONY").iter().any(|it| it.needs.iter().any(|name| name == goal));
        let lines = |recipe: &Recipe| {
            let all = recipe.commands.iter().map(|(_, line)| file.expand_certain(line));
            let all =
                Vec::from_iter(all.map(|it| it.trim_start_matches(['@', '+', ' ']).to_owned()));
            let is_plain = |line: &String| !line.starts_with(['-', '?']);
            all.iter().all(is_plain).then_some(all)
        };
        if let [recipe] = of(goal)[..]
            && always_runs
            && let Some(lines) = lines(recipe)
        {
            recipe.needs.iter().for_each(|need| self.add_recipe(file, need, done, parts));
            let lines = lines.iter().map(|line| line.replace("$(MAKE)", "make"));
            parts.extend(lines.map(TaskPart::Line));
        } else {
            parts.push(TaskPart::Unread(self.words_for(goal)));
        }
    }
}

/// The lines of a task that has no other keys than `commands` and the `harmless` ones.
fn lines_of(task: &Value, commands: &str, harmless: &str) -> Option<Vec<TaskPart>> {
    let is_plain = entries(task).all(|(key, _)| key == commands || listed(harmless, key));
    let written =
        Some(task.get(commands).unwrap_or(task)).filter(|it| is_plain && !it.is_null())?;
    let line = |item: &Value| Some(item.as_str().filter(|it| !it.contains("#!"))?.to_owned());
    items(written).map(|item| line(item).map(TaskPart::Line)).collect()
}

/// Whether its recipes run as they read, with no variable added and no failure ignored.
fn is_plain_makefile(text: &str, environment: &Environment) -> bool {
    let special = pattern!(
        r"(?m)^ *(-?include|sinclude|if\w+|define|export|unexport|override|private|vpath|undefine)\b|^[^\t#\n]*(\.(IGNORE|ONESHELL|EXPORT_ALL|SHELLFLAGS|RECIPEPREFIX)|\$[({]eval)|^[^\t#=\n]*:[^#=\n]*[^:#=\n]:?="
    );
    let mut known = BTreeSet::new();
    let mut assignments = pattern!(r"(?m)^ *([\w.-]+)\s*([:?+!]*)=(.*)").captures_iter(text);
    let is_fixed = assignments.all(|found| {
        let (_, [name, sign, value]) = found.extract();
        let mut used = pattern!(r"\$[({]([\w.-]+)[)}]").captures_iter(value);
        // `:=` takes the values so far, and make exports a variable that the environment had.
        (!sign.contains(':') || used.all(|it| known.contains(&it[1])))
            && known.insert(name.to_owned())
            && !fits("SHELL|*MAKEFLAGS|VPATH", name)
            && environment.variable(name).is_none()
    });
    let is_set = |name| environment.variable(name).is_some_and(|value| !value.is_empty());
    is_fixed
        && !special.is_match(text)
        && !["MAKEFLAGS", "GNUMAKEFLAGS", "MAKEFILES"].into_iter().any(is_set)
}

/// Whether a package manager may give its commands other variables, options or another shell.
pub fn changes_scripts(manager: &str, dir: &Path, root: &Path) -> bool {
    let setting = pattern!(r"(?i)node[-_]?options|script[-_]?shell|injectEnvironment|\[run\]");
    let home = std::env::home_dir().map(|home| Folder::at(&home));
    let has_setting = |folder: &Folder| {
        let files = [".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", "bunfig.toml"];
        files.iter().filter_map(|it| folder.text(it)).any(|text| setting.is_match(&text))
    };
    let loads_variables = |folder: &Folder| match manager {
        "bun" => folder.names().any(|name| fits(".env|.env.local|.env.dev*", name)),
        _ => manager == "yarn" && (folder.has(".env.yarn") || folder.has(".pnp.cjs")),
    };
    Folder::upward(dir, root).iter().any(|it| has_setting(it) || loads_variables(it))
        || home.is_some_and(|it| has_setting(&it))
}
