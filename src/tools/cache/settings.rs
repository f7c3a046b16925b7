//! Finds the configuration that applies to a folder, with whatever it refers to.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::base::sys::fs;
use crate::tools::Tool;

/// Settings whose value is more configuration, or a folder whose names count.
const REFERRING_KEYS: [&str; 10] = [
    "extend",
    "extends",
    "inherit_from",
    "inherit_gem",
    "import",
    "plugins",
    "require",
    "src",
    "src_paths",
    "ignore-from-file",
];
/// Configuration that is a program can read anything.
const CODE: [&str; 10] = ["js", "cjs", "mjs", "ts", "cts", "mts", "rb", "php", "exs", "lua"];
const MOST_FILES: usize = 64;

#[derive(Clone)]
pub struct ToolContext {
    /// Files with the same digest are treated alike by the tool.
    pub digest: String,
    /// Where the project's own modules are. The digest has only the names directly in them.
    pub source_folders: Vec<PathBuf>,
}

/// `None` if some of it cannot be followed.
///
/// In `config-files`, a name that ends in a slash is a folder whose importable names count, as
/// they do for sorting imports. It is looked for at the root and beside each configuration file.
pub fn read(tool: &Tool, program: &str, folder: &Path) -> Option<ToolContext> {
    let (folders, names): (Vec<_>, Vec<_>) =
        tool.spec.config_files.iter().partition(|name| name.ends_with('/'));
    let mut found = SettingsRead::default();
    let own_dirs = user_dirs(program);
    for dir in folder.ancestors().chain(own_dirs.iter().map(PathBuf::as_path)) {
        let before = found.texts.len();
        names.iter().try_for_each(|name| found.add_file(&dir.join(name)))?;
        if found.texts.len() > before || dir == tool.root {
            folders.iter().for_each(|name| found.add_folder(&dir.join(name)));
        }
    }
    // Files that the user's arguments name. black's own settings are a file with its name.
    let named = tool.spec.args.iter().chain(tool.spec.env.values());
    let named = named.filter_map(|word| Some(tool.dir.join(word.rsplit('=').next()?)));
    for path in own_dirs.iter().cloned().chain(named).filter(|path| path.is_file()) {
        found.add_file(&path)?;
    }
    let texts = found.texts.iter().flat_map(|(path, text)| [fs::path_bytes(path), text.as_bytes()]);
    Some(ToolContext { digest: fs::digest(texts), source_folders: found.folders })
}

/// The folder at or above this one that has the same settings, which most folders share.
pub fn nearest_folder<'a>(tool: &Tool, folder: &'a Path) -> &'a Path {
    let names = tool.spec.config_files.iter().filter(|name| !name.ends_with('/'));
    let mut inner = fs::upward(folder, &tool.root);
    let has_settings = |dir: &&Path| {
        *dir == tool.root || names.clone().any(|name| dir.join(name).symlink_metadata().is_ok())
    };
    inner.find(has_settings).unwrap_or(folder)
}

/// Where tools keep a user's own settings.
fn user_dirs(program: &str) -> Vec<PathBuf> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let chosen = ["XDG_CONFIG_HOME", "APPDATA"].iter().find_map(std::env::var_os);
    let config = chosen.map_or_else(|| home.join(".config"), PathBuf::from);
    let apple =
        cfg!(target_os = "macos").then(|| home.join("Library/Application Support").join(program));
    [config.join(program), config, home].into_iter().chain(apple).collect()
}

#[derive(Default)]
struct SettingsRead {
    texts: BTreeMap<PathBuf, String>,
    folders: Vec<PathBuf>,
}

impl SettingsRead {
    fn add_file(&mut self, path: &Path) -> Option<()> {
        let text = match fs::read_text(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Some(());
            }
            read => read.ok()?,
        };
        let extension = path.extension().unwrap_or_default();
        if self.texts.len() >= MOST_FILES || CODE.iter().any(|code| extension == *code) {
            return None;
        }
        if self.texts.insert(path.to_owned(), text.clone()).is_some() {
            return Some(());
        }
        for reference in references(&text, extension == "toml")? {
            let target = fs::resolve(&path.with_file_name(reference));
            // What does not exist is a package, an address, a pattern or a variable.
            match target.metadata().ok()?.is_dir() {
                true => self.add_folder(&target),
                false => self.add_file(&target)?,
            }
        }
        Some(())
    }

    fn add_folder(&mut self, dir: &Path) {
        let Ok(entries) = std::fs::read_dir(dir) else { return };
        let mut names: Vec<_> = entries
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .filter(|name| !name.starts_with('.') && name != "__pycache__")
            .filter(|name| !name.contains('.') || name.ends_with(".py") || name.ends_with(".pyi"))
            .collect();
        names.sort();
        if self.texts.insert(dir.to_owned(), names.join("/")).is_none() {
            self.folders.push(dir.to_owned());
        }
    }
}

/// The values of the referring keys in TOML, JSON, YAML or INI. `None` for one that is not wholly
/// on its key's line.
fn references(text: &str, is_toml: bool) -> Option<Vec<&str>> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let mut found = Vec::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        for (at, _) in line.match_indices(['=', ':']) {
            let before = line[..at].trim_end_matches([' ', '\t', '"', '\'']);
            let key = before.rsplit(|c| !is_word(c)).next().unwrap_or_default();
            // In pyproject.toml, `plugins` are mypy's or coverage's.
            if !REFERRING_KEYS.contains(&key) || is_toml && key == "plugins" {
                continue;
            }
            let value = line[at + 1..].trim_start();
            let list = match value.strip_prefix('[') {
                Some(rest) => rest.split_once(']')?.0,
                None => value.split([',', '}', '#']).next().filter(|value| !value.is_empty())?,
            };
            let items = list.split(',').map(|item| item.trim().trim_matches(['"', '\'']));
            found.extend(items.filter(|item| !item.is_empty()));
            if found.len() > MOST_FILES {
                return None;
            }
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_found_in_each_syntax() {
        let found = |text| references(text, false);
        assert_eq!(found("extend = '../ruff.toml' # base\r\n"), Some(vec!["../ruff.toml"]));
        assert_eq!(found(r#"{"a":1,"extends":["b.json", "c"],"d":2}"#), Some(vec!["b.json", "c"]));
        assert_eq!(found("ruff.extend=\"a\"\nextends: default"), Some(vec!["a", "default"]));
        assert_eq!(found("extend-select = ['I']\n# extend = 'a'"), Some(vec![]));
        assert_eq!(found("inherit_from:\n  - a.yml"), None);
        assert_eq!(found("src = [\n  'lib',\n]"), None);
    }

    #[test]
    fn any_text_gives_parts_of_itself_or_nothing() {
        let parts =
            ["extend", "src", "=", ":", "[", "]", ",", "\"", "é", " ", "\n", "\r", "#", "a"];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5_000 {
            let text: String =
                (0..random.usize(..30)).map(|_| parts[random.usize(..parts.len())]).collect();
            let found = references(&text, random.bool()).unwrap_or_default();
            assert!(found.iter().all(|item| !item.is_empty() && !item.contains('\n')), "{text:?}");
        }
    }
}
