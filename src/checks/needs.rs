//! What a gate lacks on this machine, and the command that mends it. It only looks.

use std::path::Path;

use regex::Regex;
use serde::Deserialize;

use crate::base::shell::{self, TypedWord};
use crate::base::sys::fs::relative;
use crate::project::catalog::ecosystems;
use crate::project::config::Gate;
use crate::project::environment::Environment;
use crate::project::folder::Folder;
use crate::project::lockfile::Lockfile;
use crate::project::{Project, tasks};
use crate::tools::tool::advice;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Toolchain {
    #[serde(rename = "programs")]
    _indexed: Vec<String>,
    /// The program that a wrapper needs.
    starts: Option<String>,
    /// With this variable set, the wrapper finds that program by itself.
    home_variable: Option<String>,
    install: String,
}

/// A command to run once before the tests can, such as configuring a build folder.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Preparation {
    #[serde(rename = "programs")]
    _indexed: Vec<String>,
    /// Files or settings, of which the folder must have one.
    #[serde(default)]
    when: Vec<String>,
    /// The option whose value is `{build}`.
    folder_option: Option<String>,
    /// The path that it leaves. Without one, it installs the program.
    makes: Option<String>,
    run: String,
    switches: Option<TestSwitches>,
}

/// Options of the build without which it has no tests.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TestSwitches {
    file: String,
    pattern: String,
    /// What each match adds to the command, with the pattern's groups filled in.
    option: String,
}

/// One program that a gate starts.
struct GateProgram<'a> {
    project: &'a Project,
    dir: &'a Path,
    name: &'a str,
    is_missing: bool,
    arguments: &'a [String],
}

/// A sentence or two about the first thing that keeps the command from running in `dir`.
pub fn unmet_need(project: &Project, dir: &Path, run: &str) -> Option<String> {
    let own = shell::commands(run).into_iter().map(|words| (dir.to_owned(), words));
    let steps = tasks::steps_of_line(run, &[], dir, &project.root).into_iter();
    let inner = steps.filter(|step| step.is_dir_known).map(|step| (step.dir, step.words));
    own.chain(inner).find_map(|(dir, words)| {
        // A launcher such as `bundle exec` finds the next program in its own way.
        let first = shell::launched(&words).into_iter().next()?;
        let written = &words[first.arguments.checked_sub(1)?];
        let program = GateProgram {
            project,
            dir: &dir,
            name: &first.program,
            is_missing: Environment::at(&project.root, &dir).find(written).is_none(),
            arguments: &words[first.arguments..],
        };
        program.uninstalled().or_else(|| program.unprepared())
    })
}

/// For a failed gate that is the check of a lockfile: the command that brings that up to date.
pub fn stale_lockfile(gate: &Gate, root: &Path) -> Option<String> {
    let lockfile = Lockfile::checked_by(&gate.run)?;
    let name = relative(&gate.dir.join(&lockfile.name), root);
    Some(format!("If {name} is out of date, run `{}` in its folder.", lockfile.update))
}

impl TestSwitches {
    fn options(&self, folder: &Folder) -> Option<String> {
        let (text, pattern) = (folder.text(&self.file)?, Regex::new(&self.pattern).ok()?);
        let mut options = String::new();
        for found in pattern.captures_iter(&text) {
            found.expand(&format!(" {}", self.option), &mut options);
        }
        Some(options)
    }
}

impl GateProgram<'_> {
    fn uninstalled(&self) -> Option<String> {
        let toolchain = self.sections::<Toolchain>("toolchain").next()?;
        let environment = Environment::at(&self.project.root, self.dir);
        let has_home = toolchain.home_variable.iter().any(|name| std::env::var_os(name).is_some());
        let missing = match &toolchain.starts {
            Some(program) => {
                (!has_home && environment.find(program).is_none()).then_some(&**program)
            }
            None => self.is_missing.then_some(self.name),
        }?;
        let general = toolchain.install.replace("{program}", missing);
        let own = advice::for_project(
            missing,
            &general,
            &Folder::upward(self.dir, &self.project.root),
            &environment,
        );
        let install = own.unwrap_or(general);
        Some(format!("{missing} is not installed. To get it: {install}."))
    }

    fn unprepared(&self) -> Option<String> {
        let folders = Folder::upward(self.dir, &self.project.root);
        let here = folders.first()?;
        let holds = |sign: &String| here.has_setting(sign).unwrap_or(false);
        self.sections::<Preparation>("preparation").find_map(|preparation| {
            let Preparation { when, folder_option, makes, run, switches, .. } = preparation;
            let build = match folder_option {
                Some(option) => shell::option_values(self.arguments, &option).next()?,
                None => "",
            };
            let made = makes.map(|path| path.replace("{build}", build));
            let is_done = made.as_ref().map_or(!self.is_missing, |it| self.dir.join(it).exists());
            if is_done || build.contains('$') || !when.is_empty() && !when.iter().any(holds) {
                return None;
            }
            let run = run
                .replace("{build}", &TypedWord::literal(build).typed)
                .replace("{package-manager}", tasks::package_manager(&folders))
                + &switches.and_then(|it| it.options(here)).unwrap_or_default();
            let shown = |path: &str| self.project.show(&self.dir.join(path));
            let lack = match made {
                Some(_) if !build.is_empty() => {
                    format!("The build folder {} is not configured", shown(build))
                }
                Some(path) => format!("{} is missing", shown(&path)),
                None => format!("{} is not installed", self.name),
            };
            let place = match self.dir == self.project.root {
                true => String::new(),
                false => format!(" in {}", self.project.show(self.dir)),
            };
            Some(format!("{lack}. Run `{run}`{place} first."))
        })
    }

    fn sections<Keys: serde::de::DeserializeOwned>(
        &self,
        table: &'static str,
    ) -> impl Iterator<Item = Keys> {
        let all = ecosystems::sections(table);
        all.filter(|section| section.programs.contains(&self.name)).map(|section| section.parse())
    }
}
