//! Finds out from a manager where its environment is, and which variables go with it.

use std::path::{Path, PathBuf};

use super::activation::{self, Activation};
use super::answers::{self, NoAnswer, output_of};
use super::manager::{EnvironmentRecord, Manager, expand};
use super::python;
use super::variables::Variables;
use crate::base::formats::yaml;
use crate::base::sys::fs::{self, children};
use crate::base::sys::process::Job;

pub struct Questions<'a> {
    pub manager: &'a Manager,
    /// What its commands run with.
    pub base: &'a Variables,
    pub root: &'a Path,
}

impl Questions<'_> {
    /// The project's installed Python environments, the default one first.
    pub fn environments(&self) -> Result<Vec<PathBuf>, NoAnswer> {
        let Manager { spec, dir, .. } = self.manager;
        let places =
            spec.places.iter().filter_map(|place| Some(joined(dir, &expand(place, None)?)));
        let mut candidates: Vec<_> = places.collect();
        match &spec.record {
            Some(EnvironmentRecord::InterpreterIn(file)) => {
                let interpreter = fs::read_text(&dir.join(file)).unwrap_or_default();
                let interpreter = dir.join(interpreter.trim());
                candidates
                    .splice(..0, interpreter.parent().and_then(python::around).map(Into::into));
            }
            Some(EnvironmentRecord::CondaList) => candidates.extend(self.named_by_conda()),
            None => {}
        }
        let installed = candidates.iter().find(|it| python::is_environment(it)).cloned();
        let found = if installed.is_some() { installed } else { self.located()? };
        let Some(default) = found.or(candidates.pop()) else { return Ok(Vec::new()) };
        let mut all = vec![default.clone()];
        if spec.has_siblings {
            all.extend(siblings(&default, dir));
        }
        all.retain(|prefix| python::is_environment(prefix));
        Ok(all)
    }

    /// `None` if the manager has no variables to give, or is not installed.
    pub fn activation(&self, prefix: Option<&Path>) -> Option<Result<Activation, NoAnswer>> {
        let Manager { spec, dir, .. } = self.manager;
        if spec.activates_only_conda && prefix.is_some_and(python::is_virtual) {
            return None;
        }
        if cfg!(windows) || spec.activate.is_empty() {
            let mut command = spec.run.iter().find_map(|words| self.command(words, prefix))?;
            command.extend(activation::listing_command());
            return Some(self.ask(&command, prefix, |printed| {
                activation::of_listing(&printed, dir, |job| self.prepare(job))
            }));
        }
        let command = spec.activate.iter().find_map(|words| self.command(words, prefix))?;
        Some(self.ask(&command, prefix, |script| {
            activation::of_script(&script, dir, |job| self.prepare(job))
        }))
    }

    fn located(&self) -> Result<Option<PathBuf>, NoAnswer> {
        let Some(command) = self.command(&self.manager.spec.locate, None) else { return Ok(None) };
        let last_line = |said: String| Ok(said.lines().last().unwrap_or_default().to_owned());
        match self.ask(&command, None, last_line) {
            Ok(path) => Ok((!path.is_empty()).then(|| self.manager.dir.join(path))),
            // This is how it says that it has made no environment yet.
            Err(NoAnswer::Failed(_)) => Ok(None),
            Err(silence) => Err(silence),
        }
    }

    /// conda, mamba and micromamba all keep this list.
    fn named_by_conda(&self) -> Option<PathBuf> {
        let text = fs::read_text(&self.manager.dir.join(self.manager.file)).ok()?;
        let description = yaml::value(&text).ok()?;
        let list = fs::read_text(&std::env::home_dir()?.join(".conda/environments.txt")).ok()?;
        let name = description["name"].as_str();
        let is_named = |prefix: &&str| {
            name.is_some_and(|name| Path::new(prefix).ends_with(name))
                || description["prefix"].as_str() == Some(prefix)
        };
        list.lines().filter(is_named).map(PathBuf::from).find(|it| python::is_environment(it))
    }

    fn command(&self, words: &[String], prefix: Option<&Path>) -> Option<Vec<PathBuf>> {
        let mut words: Vec<_> = words.iter().map(|it| expand(it, prefix)).collect::<Option<_>>()?;
        let program = words.first_mut()?;
        *program = self.base.find(program, &self.manager.dir)?;
        Some(words)
    }

    fn ask<Value: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        command: &[PathBuf],
        prefix: Option<&Path>,
        read: impl FnOnce(String) -> Result<Value, NoAnswer>,
    ) -> Result<Value, NoAnswer> {
        let Manager { spec, dir, .. } = self.manager;
        let mut given = self.base.all();
        for (name, value) in std::env::vars_os() {
            if spec.reads.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
            {
                given.entry(name).or_insert(value);
            }
        }
        let question = format!("{command:?} {dir:?} {prefix:?} {given:?}");
        let stamp = answers::stamp(self.manager.watched(prefix));
        answers::remembered(self.root, &question, stamp, || {
            let job = self.prepare(Job::new(&command[0], dir)).args(&command[1..]);
            read(output_of(job)?)
        })
    }

    fn prepare(&self, job: Job) -> Job {
        let settings = self.manager.spec.settings.iter();
        settings.fold(self.base.apply(job), |job, (name, value)| job.env(name, value))
    }
}

/// A path with `..` in it would seem to be inside the project.
fn joined(dir: &Path, path: &Path) -> PathBuf {
    let goes_up = path.iter().any(|part| part == "..");
    if goes_up { fs::resolve(&dir.join(path)) } else { dir.join(path) }
}

/// The environments beside this one, unless the folder that holds them also serves other projects.
fn siblings(default: &Path, project: &Path) -> Vec<PathBuf> {
    let Some(folder) = default.parent() else { return Vec::new() };
    // Hatch's own layout is NAME/HASH/NAME.
    let is_projects_own = folder.starts_with(project) && folder != project
        || folder.parent().is_some_and(|above| above.file_name() == default.file_name());
    let mut all: Vec<_> = children(folder).filter(|it| is_projects_own && it != default).collect();
    all.sort();
    all
}
