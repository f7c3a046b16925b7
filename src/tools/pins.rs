//! Compares the installed version of a tool with the version that the project pins.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::detect::dependencies::{self, Declared};
use super::detect::hooks;
use super::tool::ProgramOrigin;
use super::{Tool, command};
use crate::base::formats::document::entries;
use crate::base::model::Deadline;
use crate::base::sys::process::Exit;
use crate::base::sys::{fs, parallel};
use crate::project::catalog::{self, BuiltInTool, Role};
use crate::project::environment::python;
use crate::project::folder::Folder;
use crate::project::memo::Memo;
use crate::project::tasks::{self, MISE_FILES, ProjectTask};

/// Lock files, and the command that installs what each pins.
const PYTHON_LOCKS: [(&str, &str); 3] =
    [("uv.lock", "uv sync"), ("poetry.lock", "poetry install"), ("pdm.lock", "pdm sync")];

#[derive(Clone)]
struct Pin {
    version: String,
    file: PathBuf,
    remedy: String,
}

/// One sentence, with its remedy, for each program that is not the version that the project pins.
pub fn mismatches(tools: &[Tool], deadline: Deadline) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let direct = tools.iter().filter(|tool| tool.origin != ProgramOrigin::Launcher);
    let installed = direct.filter_map(|tool| Some((tool, tool.program.as_deref()?)));
    let pinned: Vec<_> = installed
        .map(|(tool, program)| (tool, program, pins(tool)))
        .filter(|(_, program, pins)| {
            pins.first().is_some_and(|pin| seen.insert((*program, pin.file.clone())))
        })
        .collect();
    let mismatch = |(tool, _, pins): &(&Tool, &Path, Vec<Pin>)| compare(tool, pins, deadline);
    parallel::map(&pinned, parallel::width_for(pinned.len()), mismatch)
        .into_iter()
        .flatten()
        .collect()
}

/// Why this tool may not rewrite a file: another version lays code out in a way that the project's
/// own would refuse.
pub fn objection(tool: &Tool, deadline: Deadline) -> Option<String> {
    // A launcher and a hook runner install the pinned version themselves.
    let is_direct = !matches!(tool.origin, ProgramOrigin::Launcher | ProgramOrigin::Hook(_));
    (is_direct && lays_out(tool)).then(|| compare(tool, &pins(tool), deadline))?
}

/// Whether the formatter that the project installs is another version than its hook's.
pub fn differs_from_hook(tool: &Tool, hook: &hooks::Hook) -> bool {
    let differs = |entry| {
        let pin = hook_pin(&Folder::at(hook.dir()), entry)?;
        Some(!is_same(&pin.version, &package_version(tool.program.as_deref()?, entry)?))
    };
    lays_out(tool) && catalog::tool(&tool.name).and_then(differs) == Some(true)
}

fn lays_out(tool: &Tool) -> bool {
    matches!(tool.spec.role, Role::Formatter | Role::Rewriter)
}

fn compare(tool: &Tool, pins: &[Pin], deadline: Deadline) -> Option<String> {
    let program = tool.program.as_deref().filter(|_| !pins.is_empty())?;
    let installed = package_version(program, catalog::tool(&tool.name)?)
        .or_else(|| reported_version(tool, program, deadline))?;
    let pin = pins.iter().find(|pin| !is_same(&pin.version, &installed))?;
    let show = |path| fs::relative(path, &tool.root);
    let remedy = match pins.iter().find(|pin| is_same(&pin.version, &installed)) {
        Some(other) => format!("make {} agree with {}", show(&pin.file), show(&other.file)),
        None => pin.remedy.clone(),
    };
    Some(format!(
        "{} is version {installed}, but {} pins {}, so their results can differ; {remedy}.",
        show(program),
        show(&pin.file),
        pin.version
    ))
}

/// The nearest pin by a package manager, a version manager or a task, and the nearest by a hook.
fn pins(tool: &Tool) -> Vec<Pin> {
    // A person may have given the tool another program.
    let is_its_program = |entry: &&BuiltInTool| {
        tool.spec.command.0.first().is_some_and(|word| word == entry.program)
    };
    let Some(entry) = catalog::tool(&tool.name).filter(is_its_program) else { return Vec::new() };
    let folders = Folder::upward(&tool.chosen_in, &tool.root);
    // A package with an install of its own is not bound by the lock of one above it.
    let home = tool.program.iter().flat_map(|it| it.ancestors().skip(3).take(1));
    let home = home.filter_map(|dir| folders.iter().position(|it| it.path == dir)).next();
    let has_own = |at: &usize| {
        let declared = dependencies::npm(&folders[*at]);
        declared.is_ok_and(|all| entry.npm.iter().any(|it| all.contains_key(*it)))
    };
    let by_manager = folders[..home.filter(has_own).map_or(folders.len(), |at| at + 1)]
        .iter()
        .find_map(|folder| {
            folder.remember(&format!("pin of {}", entry.name), || {
                let npm = entry.npm.iter().find_map(|package| npm_pin(folder, package));
                npm.or_else(|| entry.pypi.iter().find_map(|package| python_pin(folder, package)))
            })
        });
    // A version manager's own shim or install needs no asking.
    let is_from_elsewhere = |pin: &Pin| {
        !tool.program.iter().flatten().any(|part| part == "shims" || part == &*pin.version)
    };
    let by_manager = by_manager.or_else(|| {
        folders.iter().find_map(|it| toolchain_pin(it, entry.program)).filter(is_from_elsewhere)
    });
    let by_manager = by_manager.or_else(|| task_pin(&folders, entry));
    let by_hook = folders.iter().find_map(|folder| hook_pin(folder, entry));
    by_manager.into_iter().chain(by_hook).collect()
}

/// A version in a task or in CI, as in `npx prettier@3.3.3` or `pip install black==24.8.0`.
fn task_pin(folders: &[Arc<Folder>], tool: &BuiltInTool) -> Option<Pin> {
    let in_word = |word: &str| {
        let (name, version) = word.split_once("==").or_else(|| word.rsplit_once('@'))?;
        let is_exact = version_in(version) == Some(version) && version.split('.').count() == 3;
        (is_exact && name == tool.program).then(|| version.to_owned())
    };
    let in_task = |task: &ProjectTask| {
        let mut words = task.lines.iter().flat_map(|line| line.split([' ', '\n', '"', '\'']));
        let version = words.find_map(in_word)?;
        let remedy = format!("install {} {version}", tool.program);
        Some(Pin { version, file: task.path(), remedy })
    };
    let of_ci = folders.last().into_iter().flat_map(|it| tasks::of_ci_mentioning(it, tool.program));
    let mut lists = folders.iter().map(|folder| tasks::in_folder(folder)).chain(of_ci);
    lists.find_map(|list| list.iter().find_map(in_task))
}

/// To mise and asdf, a version with fewer than three numbers is a range.
fn toolchain_pin(folder: &Folder, program: &str) -> Option<Pin> {
    let file = dependencies::pinned_in(folder, program)?;
    let is_it = |name: &str| name.rsplit([':', '/']).next() == Some(program);
    let (version, manager) = if MISE_FILES.contains(&file) {
        let document = folder.readable(file);
        let (_, wanted) = entries(&document["tools"]).find(|(name, _)| is_it(name))?;
        (wanted.as_str().or(wanted["version"].as_str())?.to_owned(), "`mise install`")
    } else {
        let text = folder.text(file)?;
        let mut lines = text.lines().map(str::split_whitespace);
        let version =
            lines.find_map(|mut it| it.next().filter(|name| is_it(name)).and(it.next()))?;
        (version.to_owned(), "`asdf install` or `mise install`")
    };
    let version = version.trim_start_matches('v');
    (version_in(version) == Some(version) && version.split('.').count() >= 3).then(|| Pin {
        version: version.to_owned(),
        file: folder.path.join(file),
        remedy: format!("run {manager}"),
    })
}

fn npm_pin(folder: &Arc<Folder>, package: &str) -> Option<Pin> {
    let requirement = dependencies::npm(folder).ok()?.get(package)?.requirement.clone();
    let after = |name: &str, marks: &[String]| {
        let text = folder.text(name)?;
        let rest = marks.iter().try_fold(&*text, |rest, mark| Some(rest.split_once(mark)?.1))?;
        version_in(rest.lines().next()?).map(str::to_owned)
    };
    let version = || "version".to_owned();
    let pnpm_key =
        if package.starts_with('@') { format!(" '{package}':") } else { format!(" {package}:") };
    let locks = [
        ("package-lock.json", "npm ci", vec![format!("\"node_modules/{package}\""), version()]),
        ("pnpm-lock.yaml", "pnpm install", vec!["importers:".to_owned(), pnpm_key, version()]),
        ("yarn.lock", "yarn install", vec![format!("\"{package}@npm:{requirement}"), version()]),
        ("yarn.lock", "yarn install", vec![format!("\n{package}@{requirement}"), version()]),
        ("yarn.lock", "yarn install", vec![format!("\"{package}@{requirement}"), version()]),
        ("bun.lock", "bun install", vec![format!("\"{package}\": [\"{package}@")]),
    ];
    // A project that has changed its package manager often keeps the old lockfile.
    let manager = tasks::package_manager(std::slice::from_ref(folder));
    let mut in_use = locks.iter().filter(|(_, install, _)| install.starts_with(manager));
    let locked = in_use.find_map(|(name, install, marks)| {
        Some(Pin {
            version: after(name, marks)?,
            file: folder.path.join(name),
            remedy: format!("run `{install}`"),
        })
    });
    locked.or_else(|| exact(folder, dependencies::npm(folder), package))
}

fn python_pin(folder: &Folder, package: &str) -> Option<Pin> {
    let locked = PYTHON_LOCKS.iter().find_map(|(name, install)| {
        let text = folder.text(name)?;
        let heading = format!("name = \"{package}\"");
        let mut versions =
            text.lines().zip(text.lines().skip(1)).filter(|(line, _)| *line == heading);
        // A package that is locked once for each Python has no one version.
        let (_, line) = versions.next().filter(|_| versions.next().is_none())?;
        let version = version_in(line)?.to_owned();
        Some(Pin { version, file: folder.path.join(name), remedy: format!("run `{install}`") })
    });
    locked.or_else(|| exact(folder, dependencies::python(folder), package))
}

fn exact(folder: &Folder, declared: Declared, package: &str) -> Option<Pin> {
    let declared = declared.ok()?;
    let dependency = declared.get(package)?;
    let version = dependency.requirement.trim_start_matches(['=', ' ']);
    (version_in(version) == Some(version)).then(|| Pin {
        version: version.to_owned(),
        file: folder.path.join(&dependency.file),
        remedy: format!("install {package} {version} in the project"),
    })
}

fn hook_pin(folder: &Folder, tool: &BuiltInTool) -> Option<Pin> {
    let hooks = hooks::in_folder(folder).ok()?;
    let hook = hooks.iter().find(|hook| hook.runs(tool) && hook.installs(tool))?;
    let extra = hook.extras.iter().find_map(|extra| {
        let (name, version) = extra.split_once("==").or_else(|| extra.rsplit_once('@'))?;
        (tool.npm.contains(&name) || tool.pypi.contains(&name)).then_some(version)
    });
    // A repository of many hooks has versions of its own, which are not the tool's.
    let is_tools_own = hook.repo.contains(tool.program) && !hook.repo.contains("/pre-commit-");
    // A revision that is frozen to a commit has its tag in a comment.
    let text = folder.text(&hook.file.file_name()?.to_string_lossy())?;
    let tag = text.lines().find_map(|line| Some(line.split_once(&hook.rev)?.1.split_once('#')?.1));
    let by_rev = || version_in(&hook.rev).or_else(|| version_in(tag?)).filter(|_| is_tools_own);
    let version = extra.and_then(version_in).or_else(by_rev)?.to_owned();
    let remedy = format!("install {} {version}, or change the hook's version", tool.program);
    Some(Pin { version, file: hook.file.clone(), remedy })
}

/// That of the npm or Python package which installed the program. This is what a lock pins, even
/// where the package wraps a program with other numbers, and it takes no process to tell.
fn package_version(program: &Path, tool: &BuiltInTool) -> Option<String> {
    let above = program.parent()?.parent()?;
    if above.ends_with("node_modules") {
        return tool.npm.iter().find_map(|package| {
            let manifest = Folder::at(&above.join(package)).readable("package.json");
            version_in(manifest["version"].as_str()?).map(str::to_owned)
        });
    }
    let sites = python::is_virtual(above).then(|| python::site_folders(above))?;
    sites.iter().flat_map(|site| fs::children(site)).find_map(|entry| {
        let (name, version) =
            entry.file_name()?.to_str()?.strip_suffix(".dist-info")?.split_once('-')?;
        let is_it = tool.pypi.iter().any(|it| it.replace('-', "_").eq_ignore_ascii_case(name));
        version_in(version).filter(|_| is_it).map(str::to_owned)
    })
}

fn reported_version(tool: &Tool, program: &Path, deadline: Deadline) -> Option<String> {
    static REPORTED: Memo<[PathBuf; 2], Option<String>> = Memo::new();
    REPORTED.get(&[program, &tool.dir].map(Path::to_owned), || {
        let job = command::job(tool, program, &["--version".into()]);
        let output = job.run(deadline.within(Duration::from_secs(20))).ok()?;
        let text = output.stdout.text() + &output.stderr.text();
        version_in(&text).filter(|_| output.exit == Exit::Code(0)).map(str::to_owned)
    })
}

/// The first run of numbers with dots between them.
fn version_in(text: &str) -> Option<&str> {
    let runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.map(|run| run.trim_matches('.')).find(|run| run.contains('.'))
}

/// `24.1` is `24.1.0`, and a package that wraps a program adds a fourth number of its own.
fn is_same(one: &str, other: &str) -> bool {
    fn numbers(version: &str) -> impl Iterator<Item = &str> {
        version.split('.').chain(["0"]).take(3)
    }
    numbers(one).eq(numbers(other))
}
