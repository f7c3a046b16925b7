//! Finds the environments that pre-commit and prek have installed for a hook.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use super::hooks::Hook;
use crate::base::sys::fs::{self, children};
use crate::project::folder::Folder;
use crate::project::memo::Memo;

/// The hook's program folders, at exactly the revision that the project pins.
pub fn bins(hook: &Hook) -> Vec<PathBuf> {
    static FOUND: Memo<String, Vec<PathBuf>> = Memo::new();
    FOUND.get(&format!("{} {} {:?}", hook.repo, hook.rev, hook.extras), || {
        let environments = [of_pre_commit(hook), of_prek(hook)].into_iter().flatten();
        let environments = environments.flat_map(BTreeSet::from_iter);
        let bins = environments.flat_map(|dir| [dir.join("bin"), dir.join("Scripts")]);
        bins.filter(|bin| bin.is_dir()).collect()
    })
}

/// What a runner has of a hook without going to the network.
pub struct Fetched {
    /// The copy of the hook's repository.
    pub clone: Option<PathBuf>,
    pub has_environment: bool,
}

pub fn fetched(hook: &Hook, is_prek: bool) -> Fetched {
    let has_any =
        |environments: Option<Vec<PathBuf>>| environments.is_some_and(|it| !it.is_empty());
    if !is_prek {
        let clone = pre_commit_clones(hook, &[]).into_iter().flatten().find(|dir| dir.is_dir());
        return Fetched { clone, has_environment: has_any(of_pre_commit(hook)) };
    }
    let in_home =
        |name| home("PREK_HOME", "prek").into_iter().flat_map(move |it| children(&it.join(name)));
    let is_clone = |dir: &PathBuf| {
        let record = Folder::at(dir).readable(".prek-repo.json");
        record["repo"] == *hook.repo && record["rev"] == *hook.rev
    };
    // Local hooks with no packages of their own share an empty environment of their language.
    let is_empty_one = |dir: PathBuf| {
        let record = Folder::at(&dir).readable(".prek-hook.json");
        record["language"] == hook.settings["language"] && record["repo"].is_null()
    };
    let is_bare = hook.repo == "local" && hook.extras.is_empty();
    Fetched {
        clone: in_home("repos").find(is_clone),
        has_environment: has_any(of_prek(hook)) || is_bare && in_home("hooks").any(is_empty_one),
    }
}

fn of_pre_commit(hook: &Hook) -> Option<Vec<PathBuf>> {
    let clones = pre_commit_clones(hook, &hook.extras)?;
    let is_environment = |dir: &PathBuf| dir.join(".install_state_v1").exists();
    Some(clones.iter().flat_map(|clone| children(clone)).filter(is_environment).collect())
}

/// Its index is an SQLite table of repository, revision and folder. SQLite stores a row's texts end
/// to end, so a search of the bytes does what would otherwise take a database library.
fn pre_commit_clones(hook: &Hook, packages: &[String]) -> Option<Vec<PathBuf>> {
    let home = fs::resolve(&home("PRE_COMMIT_HOME", "pre-commit")?);
    let index = fs::read_bounded(&home.join("db.db"), fs::TEXT_LIMIT).ok()?;
    let index = String::from_utf8_lossy(&index);
    let extras = |list: &[String]| match list {
        [] => String::new(),
        list => format!(":{}", list.join(",")),
    };
    let mut sorted = packages.to_vec();
    sorted.sort();
    let rev = if hook.repo == "local" { "1" } else { &hook.rev };
    let folder = home.join("repo");
    // Older versions sorted the extra packages.
    let rows = [packages, &sorted]
        .map(|list| format!("{}{}{rev}{}", hook.repo, extras(list), folder.display()));
    let suffixes = rows.iter().flat_map(|row| index.split(row).skip(1));
    Some(suffixes.filter_map(|rest| Some(home.join(format!("repo{}", rest.get(..8)?)))).collect())
}

fn of_prek(hook: &Hook) -> Option<Vec<PathBuf>> {
    let is_for_hook = |dir: &PathBuf| {
        // The record's layout differs between versions of prek; the texts in it do not.
        let record = Folder::at(dir).readable(".prek-hook.json").to_string();
        let has = |text: &str| record.contains(&Value::from(text).to_string());
        let has_repo =
            has(&format!("{}@{}", hook.repo, hook.rev)) || has(&hook.repo) && has(&hook.rev);
        (has_repo || hook.repo == "local" && !hook.extras.is_empty())
            && hook.extras.iter().all(|extra| has(extra))
    };
    Some(children(&home("PREK_HOME", "prek")?.join("hooks")).filter(is_for_hook).collect())
}

fn home(variable: &str, name: &str) -> Option<PathBuf> {
    let set = |variable: &str| std::env::var_os(variable).filter(|dir| !dir.is_empty());
    let caches = set("XDG_CACHE_HOME").map(PathBuf::from).into_iter();
    let caches = caches
        .chain(std::env::home_dir().map(|home| home.join(".cache")))
        .chain(set("LOCALAPPDATA").map(PathBuf::from));
    set(variable)
        .map(PathBuf::from)
        .or_else(|| caches.map(|dir| dir.join(name)).find(|dir| dir.is_dir()))
}
