//! Facts about a file, for an agent that is about to edit it for the first time.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::scene::Scene;
use super::weakening::is_test_file;
use crate::base::model::text::{at_most, clip, head, one_line};
use crate::base::model::{AGENT_TEXT_LIMIT, Deadline, FileEdit};
use crate::base::shell::listed;
use crate::base::sys::git::{Git, records};
use crate::base::sys::process::Exit;
use crate::base::sys::{fs, parallel};
use crate::project::Project;
use crate::project::secrets::Mask;

const TIME_LIMIT: Duration = Duration::from_secs(5);
const FILES_DESCRIBED: usize = 5;
const NAMES_SHOWN: usize = 10;

/// Extensions of files that can import each other.
const FAMILIES: [&str; 5] = [
    "js jsx mjs cjs ts tsx mts cts vue svelte astro css scss json",
    "py pyi",
    "c h cc cpp cxx hpp",
    "java kt scala",
    "sh bash",
];
/// A file with one of these names is imported by the name of its folder.
const FOLDER_MODULES: [&str; 3] = ["index", "__init__", "mod"];
const IMPORT_WORDS: &str =
    "import from require require_relative require_once use using mod include source";

/// The reason to deny this call, if it is the conversation's first edit of an existing file.
pub fn first_edit<'a>(scene: &Scene, edits: impl Iterator<Item = &'a FileEdit>) -> Option<String> {
    let Scene { project, conversation, deadline, .. } = scene;
    let paths = edits.map(|edit| fs::resolve(edit.moved_from.as_ref().unwrap_or(&edit.path)));
    let first = paths.filter_map(|path| {
        let tree = project.work_tree_of(&path)?;
        // A new file is noted too, since its author needs no facts about it later. Where nothing
        // can be noted, the retry would be denied for ever.
        let is_first = conversation.first_time(&format!("facts {}", path.display()))?;
        (is_first && path.is_file()).then_some((tree, path))
    });
    let first: Vec<_> = first.collect();
    let (tree, _) = first.first()?;
    let mask = Mask::around(tree, first.iter().filter_map(|(_, path)| path.parent()));

    let deadline = deadline.within(TIME_LIMIT);
    let described = first.iter().take(FILES_DESCRIBED);
    let facts: Vec<_> =
        described.map(|(tree, path)| describe(tree, path, &mask, deadline)).collect();
    let request = "Say what this change affects, then make the same edit again; it will pass.";
    let facts = facts.join("\n");
    Some(format!("{}\n{request}", head(&facts, AGENT_TEXT_LIMIT - 1000)))
}

fn describe(project: &Project, path: &Path, mask: &Mask, deadline: Deadline) -> String {
    let file = project.show(path);
    let item = |text: &str| clip(&one_line(&mask.apply(text)), 120).into_owned();
    let mut lines =
        vec![format!("This is the first edit of {} in this conversation.", item(&file))];
    if project.git.is_none() {
        return lines.concat();
    }
    let git = Git::new(&project.root, deadline);
    let format = "--format=%h %as %s";
    let log = ["--literal-pathspecs", "log", "-3", "--no-show-signature", format, "--", &file];
    let (commits, (importers, namesakes)) = parallel::both(
        || git.text(log).unwrap_or_default(),
        || parallel::both(|| importers(git, &file, deadline), || tests_named_after(git, &file)),
    );
    let list = |files: &BTreeSet<String>| match files.len() {
        0 => "none found".to_owned(),
        _ => {
            at_most(NAMES_SHOWN, files.iter().map(|it| item(it)), |more| format!("and {more} more"))
                .join(", ")
        }
    };
    let is_searched = importers.is_some();
    let (mut tests, others): (BTreeSet<_>, _) =
        importers.into_iter().flatten().partition(|importer| is_test_file(Path::new(importer)));
    tests.extend(namesakes);
    let others = if is_searched { list(&others) } else { "the search did not finish".to_owned() };
    lines.push(format!("Imported by (matched by name): {others}"));
    lines.push(format!("Tests: {}", list(&tests)));
    lines.extend((!commits.is_empty()).then(|| "Last commits:".to_owned()));
    lines.extend(commits.lines().map(|commit| format!("  {}", item(commit))));
    lines.join("\n")
}

/// The name by which other files refer to this one.
fn module_name(file: &str) -> Option<&str> {
    let path = Path::new(file);
    let stem = path.file_stem()?.to_str()?;
    let is_folder = FOLDER_MODULES.contains(&stem) || file.ends_with(".go");
    let folder = path.parent().and_then(Path::file_name).filter(|_| is_folder);
    folder.map_or(Some(stem), |folder| folder.to_str())
}

/// `None` if the search failed or ran out of time.
fn importers(git: Git, file: &str, deadline: Deadline) -> Option<BTreeSet<String>> {
    let name = module_name(file)?;
    let extension = Path::new(file).extension().and_then(|extension| extension.to_str());
    let kin = extension.map(|extension| {
        let has_it = |family: &&str| listed(family, extension);
        FAMILIES.into_iter().find(has_it).unwrap_or(extension)
    });
    let grep = ["grep", "--untracked", "--no-color", "--no-line-number", "--no-column", "-IzwF"];
    let files = kin.into_iter().flat_map(|kin| kin.split(' ')).map(|it| format!("*.{it}"));
    let search = git.job().args(grep).args(["-e", name, "--"]).args(files);
    let output = search.output_limit(16 << 20).run(deadline).ok()?;
    let text = String::from_utf8_lossy(&output.stdout.bytes);
    let hits = text.lines().filter_map(|hit| hit.split_once('\0'));
    let importing = hits.filter(|(other, line)| *other != file && imports(other, line, name));
    matches!(output.exit, Exit::Code(0 | 1))
        .then(|| importing.map(|(other, _)| other.into()).collect())
}

/// Whether a line that has `name` as a word brings that module in.
fn imports(file: &str, line: &str, name: &str) -> bool {
    let line = line.trim();
    let is_keyword = |word: &str| listed(IMPORT_WORDS, word);
    let mut words =
        line.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty());
    if ["//", "/*", "* ", "# "].iter().any(|comment| line.starts_with(comment)) {
        return false;
    }
    let quoted: Vec<&str> = line.split(['"', '\'', '<', '>']).skip(1).step_by(2).collect();
    if quoted.is_empty() {
        let is_path = file.ends_with(".rs") && line.contains(&format!("{name}::"));
        // A JavaScript import always quotes its module.
        let is_script = FAMILIES[0].split(' ').any(|end| file.ends_with(&format!(".{end}")));
        return is_path || !is_script && words.take(3).any(is_keyword);
    }
    let names_it = |path: &&str| {
        let last = path.rsplit('/').next().unwrap_or(path);
        last == name || module_name(path) == Some(name)
    };
    // In Go's import blocks the keyword is lines away.
    let is_in_block =
        file.ends_with(".go") && line.ends_with('"') && line.split_whitespace().count() <= 2;
    quoted.iter().any(names_it) && (is_in_block || words.any(is_keyword))
}

fn tests_named_after(git: Git, file: &str) -> Vec<String> {
    let stem = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        name.split('.').next().unwrap_or(name).to_lowercase().replace(['_', '-'], "")
    };
    let own = stem(file);
    let is_named_after = |other: &str| {
        let other = stem(other);
        let around = other.strip_prefix(&own).or_else(|| other.strip_suffix(&own));
        around.is_some_and(|around| ["", "test", "tests", "spec"].contains(&around))
    };
    let listing = git.bytes(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let listing = listing.unwrap_or_default();
    let files = records(&listing).map(String::from_utf8_lossy);
    let tests = files.filter(|other| {
        other != file && is_named_after(other) && is_test_file(Path::new(&**other))
    });
    tests.map(Into::into).collect()
}
