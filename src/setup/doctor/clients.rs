//! Whether each client loads editgate's wiring, all of it, and once.

use std::path::{Path, PathBuf};

use super::diagnosis::{Diagnosis, fault};
use super::tools::ToolSamples;
use super::{handlers, probe, rivals};
use crate::base::model::Agent;
use crate::base::model::text::one_line;
use crate::base::state::trust;
use crate::hook::clients::{Client, HookPoint, HookSpec};
use crate::project::Project;
use crate::setup::admit::{WiringRank, loaded_files};
use crate::setup::command::HookCommand;
use crate::setup::finder::{self, HOW_TO_INSTALL};
use crate::setup::handlers::{HookHandler, SettingsFile};
use crate::setup::line::INSTALL_SECONDS;
use crate::setup::needs::WiringNeeds;
use crate::setup::scope::WiringScope;
use crate::setup::{claude_extras, used_clients};

const CANNOT_WAKE: &str = "cannot be woken when a check fails after `[stop] wait` is over";

/// One client, with the settings that it loads.
struct ClientSetup<'a> {
    client: &'static Client,
    project: &'a Project,
    files: Vec<(WiringScope, SettingsFile)>,
}

/// A handler that runs editgate.
struct Wired<'a> {
    scope: WiringScope,
    file: &'a SettingsFile,
    handler: HookHandler<'a>,
    call: HookCommand,
    rank: WiringRank,
}

pub fn examine(
    project: &Project,
    started_in: &Path,
    needs: &WiringNeeds,
    survey: &ToolSamples,
    on_step: &dyn Fn(&str),
) -> Vec<Diagnosis> {
    let mut checks = Vec::new();
    let mut may_be_wired = false;
    for client in used_clients::clients(&[]) {
        let (setup, unreadable) = ClientSetup::load(client, project, &project.root);
        let is_wired = setup.own_files().any(|(_, file)| !file.calls().is_empty());
        let has_plugin = setup.own_files().any(|(_, file)| claude_extras::enables_plugin(file));
        may_be_wired |= is_wired || has_plugin;
        for (scope, error) in unreadable {
            if is_wired || scope != WiringScope::User || client.agent == Agent::Claude {
                checks.push(fault(error, "Correct it: the client runs no hook from that file."));
                may_be_wired = true;
            }
        }
        if is_wired || has_plugin {
            checks.extend(setup.switched_off());
            for (scope, file) in setup.own_files() {
                checks.extend(handlers::examine(project, file, *scope, needs));
                checks.extend(rivals::examine(project, file, survey));
            }
        }
        if is_wired {
            checks.extend(setup.coverage(needs));
            checks.extend(setup.consent());
            checks.extend(setup.installer());
            checks.extend(setup.subfolder(started_in));
            checks.extend(setup.sandbox());
            on_step(&format!("Trying the wiring of {}", client.title));
            checks.extend(setup.proof());
        } else if has_plugin {
            checks.push(Diagnosis::Note(format!("{} runs editgate as a plugin.", client.title)));
            checks.extend(untrusted(project));
            if !finder::is_installed(project, WiringScope::User) {
                checks.push(fault("The plugin cannot find editgate on PATH.", HOW_TO_INSTALL));
            }
        }
    }
    if !may_be_wired {
        checks.push(fault("No client is wired to run editgate here.", "Run `editgate init`."));
    }
    checks
}

impl<'a> ClientSetup<'a> {
    /// Also returns what is wrong with the client's own files that cannot be used.
    fn load(
        client: &'static Client,
        project: &'a Project,
        from: &Path,
    ) -> (Self, Vec<(WiringScope, String)>) {
        let (mut files, mut unreadable) = (Vec::new(), Vec::new());
        for (format, scope, path) in loaded_files(client, from, &project.root) {
            match SettingsFile::load(format, &path) {
                Ok(file) => files.push((scope, file)),
                Err(error) if format.agent == client.agent => {
                    unreadable.push((scope, format!("{error:#}")))
                }
                Err(_) => {}
            }
        }
        (Self { client, project, files }, unreadable)
    }

    fn own_files(&self) -> impl Iterator<Item = &(WiringScope, SettingsFile)> {
        self.files.iter().filter(|(_, file)| file.client.agent == self.client.agent)
    }

    /// The handlers that get the hook's event, the one that does the work first.
    fn serving(&self, hook: &HookSpec) -> Vec<Wired<'_>> {
        let mut all = Vec::new();
        for (scope, file) in &self.files {
            let is_own = file.client.agent == self.client.agent;
            let borrowed =
                file.client.settings.hooks.iter().find(|other| other.point == hook.point);
            let Some(hook) = (if is_own { Some(hook) } else { borrowed }) else { continue };
            for (handler, call) in file.calls() {
                let rank = WiringRank::of(self.client.agent, call.agent, call.scope);
                if handler.serves(hook) {
                    all.push(Wired { scope: *scope, file, handler, call, rank });
                }
            }
        }
        all.sort_by_key(|wired| wired.rank);
        all
    }

    fn working_at(&self, point: HookPoint) -> Option<Wired<'_>> {
        let hook = self.client.settings.hooks.iter().find(|hook| hook.point == point)?;
        self.serving(hook).into_iter().next()
    }

    fn switched_off(&self) -> Option<Diagnosis> {
        let settings = &self.client.settings;
        let load = |folder: Option<PathBuf>, names: &[&str]| -> Vec<SettingsFile> {
            let paths = folder.iter().flat_map(|it| names.iter().map(|name| it.join(name)));
            paths.filter_map(|path| SettingsFile::load_other(self.client, &path)).collect()
        };
        let mut others = load(Some(self.project.root.clone()), settings.switch_files);
        others.extend(load(settings.user_folder(), settings.user_switch_files));
        // In the order in which they override each other.
        let own = [WiringScope::Local, WiringScope::Project, WiringScope::User]
            .map(|scope| self.own_files().find(|file| file.0 == scope).map(|file| &file.1));
        settings.off_switches.iter().find_map(|switch| {
            let files = others.iter().chain(own.into_iter().flatten());
            let mut values =
                files.filter_map(|file| Some((file, file.value.pointer(switch.pointer)?)));
            // Lists add up.
            let (file, value) =
                values.find(|(_, value)| !value.is_array() || (switch.is_off)(value))?;
            let key = &switch.pointer.rsplit('/').next()?.replace("~1", "/");
            let what =
                format!("{}: \"{key}\": {value} turns editgate's hooks off.", file.place_of(key));
            (switch.is_off)(value).then(|| fault(what, switch.remedy))
        })
    }

    fn sandbox(&self) -> Option<Diagnosis> {
        let find = |holds: fn(&SettingsFile) -> bool| {
            self.own_files()
                .find(|(_, file)| holds(file))
                .map(|(_, file)| self.project.show(&file.path))
        };
        let (sandboxing, denying) =
            (find(claude_extras::is_sandboxed)?, find(claude_extras::denies_env_file)?);
        Some(Diagnosis::Note(format!(
            "{sandboxing} turns the sandbox on, so the deny rule in {denying} also keeps the agent's own test runs from loading .env. If they need it, list it in `sandbox.filesystem.allowRead`."
        )))
    }

    fn coverage(&self, needs: &WiringNeeds) -> Vec<Diagnosis> {
        let title = self.client.title;
        let scope = self.own_files().find(|(_, file)| !file.calls().is_empty()).map(|file| file.0);
        let init = handlers::init_command(self.client, scope.unwrap_or(WiringScope::Project));
        let (mut missing, mut doubled, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let (mut checks, mut gaps) = (Vec::new(), Vec::new());
        for hook @ &HookSpec { event, .. } in self.client.settings.hooks {
            match &self.serving(hook)[..] {
                [] => match hook.point {
                    HookPoint::AfterEdit => {
                        gaps.push(format!("does not run editgate after an edit ({event})"))
                    }
                    HookPoint::Stop => {
                        gaps.push(format!("does not run editgate before it finishes ({event})"))
                    }
                    // Only a project that lets checks finish in the background needs it.
                    HookPoint::Wake => gaps.extend(needs.wakes.then(|| CANNOT_WAKE.to_owned())),
                    _ => missing.push(event),
                },
                [first, second, ..] if first.rank == second.rank => {
                    doubled.push(event);
                    places.extend([first, second].map(|wired| self.project.show(&wired.file.path)));
                }
                [first, second, ..] if first.scope != second.scope => {
                    let [first, second] =
                        [first, second].map(|wired| self.project.show(&wired.file.path));
                    let note =
                        format!("{title} is wired twice; {second} stands aside for {first}.");
                    checks.push(Diagnosis::Note(note));
                }
                _ => {}
            }
        }
        gaps.extend(
            self.unseen_edit_tool().map(|tool| format!("does not run editgate after {tool}")),
        );
        checks.extend(
            gaps.iter().map(|gap| fault(format!("{title} {gap}."), format!("Run `{init}`."))),
        );
        places.sort();
        [&mut missing, &mut doubled].into_iter().for_each(Vec::dedup);
        places.dedup();
        if !doubled.is_empty() {
            checks.push(fault(
                format!(
                    "{title} is wired twice on {}, in {}.",
                    doubled.join(", "),
                    places.join(" and ")
                ),
                format!("Remove one of the two, or run `editgate uninstall` and then `{init}`."),
            ));
        }
        if !missing.is_empty() {
            let events = missing.join(", ");
            checks.push(Diagnosis::Note(format!(
                "{title} does not run editgate on {events}; `{init}` adds that."
            )));
        }
        checks
    }

    /// One of the client's two usual edit tools that the matchers leave out, if they have the other.
    fn unseen_edit_tool(&self) -> Option<&'static str> {
        let hook =
            self.client.settings.hooks.iter().find(|hook| hook.point == HookPoint::AfterEdit)?;
        let calls: Vec<_> = self.own_files().flat_map(|(_, file)| file.calls()).collect();
        let is_seen = |tool: &&str| {
            calls.iter().any(|(handler, _)| handler.event == hook.event && handler.selects(tool))
        };
        let (seen, unseen): (Vec<_>, Vec<_>) = hook.tools().take(2).partition(is_seen);
        seen.first().and(unseen.first().copied())
    }

    /// What the person has yet to allow.
    fn consent(&self) -> Vec<Diagnosis> {
        let settings = &self.client.settings;
        let working =
            settings.hooks.iter().filter_map(|hook| self.serving(hook).into_iter().next());
        let mut checks = Vec::new();
        for Wired { file, handler, call, .. } in working {
            if call.scope == Some(WiringScope::User) {
                checks.extend(untrusted(self.project));
            }
            if (settings.awaits_approval)(&file.path, handler.event, handler.place) {
                checks.push(fault(
                    format!("{} has hooks that are not approved.", self.client.title),
                    format!("In {}, {}.", self.client.title, settings.approval),
                ));
            }
        }
        checks
    }

    /// Whether the start of a conversation runs the project's command that installs editgate.
    fn installer(&self) -> Option<Diagnosis> {
        let name = self.project.show(&finder::install_file(&self.project.root));
        let command = match finder::install_command(&self.project.root) {
            Ok(command) => command,
            Err(error) => return Some(fault(format!("{error:#}."), "Correct it.")),
        };
        let start = self.working_at(HookPoint::SessionStart);
        let start = start.filter(|wired| wired.scope == WiringScope::Project)?;
        let has_time = start.handler.timeout.as_secs() > INSTALL_SECONDS;
        let (title, init) = (self.client.title, handlers::init_command(self.client, start.scope));
        Some(match command {
            Some(command) if start.call.installs && has_time => Diagnosis::Note(format!(
                "On a machine with no editgate, a conversation starts with `{}`, from {name}.",
                one_line(&command)
            )),
            Some(_) => fault(
                format!("{title} does not run the command in {name}, or does not wait for it."),
                format!("Run `{init}`."),
            ),
            None if start.call.installs => fault(
                format!("The hooks need {name}, which is missing or empty."),
                format!("Run `{init}`, with `--install-with COMMAND` if there is to be one."),
            ),
            None => return None,
        })
    }

    fn subfolder(&self, started_in: &Path) -> Option<Diagnosis> {
        let is_served = |setup: &ClientSetup| {
            let is_trusted = untrusted(self.project).is_none();
            setup
                .working_at(HookPoint::Stop)
                .is_some_and(|wired| wired.scope != WiringScope::User || is_trusted)
        };
        let (title, file) = (self.client.title, self.client.settings.project_file);
        let scope = if self.client.settings.local_file.is_some() {
            WiringScope::Local
        } else {
            WiringScope::User
        };
        (is_served(self) && !is_served(&ClientSetup::load(self.client, self.project, started_in).0))
            .then(|| {
                fault(
                    format!("Started in this subfolder, {title} does not load the root's {file}."),
                    format!(
                        "Start it at the root, or run `{}`.",
                        handlers::init_command(self.client, scope)
                    ),
                )
            })
    }

    fn proof(&self) -> Option<Diagnosis> {
        let (edit, stop) =
            (self.working_at(HookPoint::AfterEdit)?, self.working_at(HookPoint::Stop)?);
        let mut paths = self.own_files().filter_map(|(_, file)| claude_extras::search_path(file));
        Some(probe::prove(self.client, self.project, [&edit.handler, &stop.handler], paths.next()))
    }
}

pub fn untrusted(project: &Project) -> Option<Diagnosis> {
    (!trust::covers(&project.root, project.identity())).then(|| {
        fault(
            "The user-wide wiring does nothing here: this repository is not trusted.",
            "Run `editgate trust`.",
        )
    })
}
