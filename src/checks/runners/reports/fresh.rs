//! Finds the JUnit files that one run of a gate wrote, among those that earlier runs left.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobBuilder;

use super::junit;
use super::report::{self, TestReport};
use crate::base::sys::fs;

/// A glob such as `**/*.xml` must not hold up a gate in a huge tree.
const MOST_ENTRIES: usize = 200_000;

type FileStamps = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

pub struct FreshReports {
    runner: Option<String>,
    globs: Vec<String>,
    dir: PathBuf,
    /// Compared with the files afterwards, since a file's clock need not agree with ours.
    before: FileStamps,
}

impl FreshReports {
    pub fn expect(runner: Option<&str>, globs: &[String], dir: &Path) -> Self {
        let (runner, before) = (runner.map(str::to_owned), stamps(globs, dir));
        Self { runner, globs: globs.to_vec(), dir: dir.to_owned(), before }
    }

    /// None if the run wrote no test into any of them.
    pub fn read(self) -> Option<TestReport> {
        let mut all = TestReport { runner: self.runner, ..TestReport::default() };
        let after = stamps(&self.globs, &self.dir);
        for (path, _) in after.iter().filter(|(path, now)| self.before.get(*path) != Some(now)) {
            junit::add(&report::text_of(path).unwrap_or_default(), &mut all);
        }
        (!all.is_empty()).then_some(all)
    }
}

fn stamps(globs: &[String], dir: &Path) -> FileStamps {
    let stamp = |path: PathBuf| {
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        Some((path, (metadata.modified().ok(), metadata.len())))
    };
    globs.iter().flat_map(|glob| matching(glob, dir)).filter_map(stamp).collect()
}

/// Ignored files too: reports nearly always are. A folder stands for the XML files in it.
fn matching(glob: &str, dir: &Path) -> Vec<PathBuf> {
    let wild = glob.find(['*', '?', '[', '{']);
    let (start, rest) = match wild.filter(|_| !dir.join(glob).exists()) {
        Some(at) => glob.split_at(glob[..at].rfind('/').map_or(0, |slash| slash + 1)),
        None if dir.join(glob).is_dir() => (glob, "**/*.xml"),
        None => return vec![dir.join(glob)],
    };
    let Ok(matcher) = GlobBuilder::new(rest).literal_separator(true).build() else {
        return Vec::new();
    };
    let (start, matcher) = (dir.join(start), matcher.compile_matcher());
    let walk = ignore::WalkBuilder::new(&start)
        .standard_filters(false)
        .max_depth((!rest.contains("**")).then(|| rest.split('/').count()))
        .filter_entry(|entry| !matches!(entry.file_name().to_str(), Some(".git" | "node_modules")))
        .build();
    let paths = walk.take(MOST_ENTRIES).flatten().map(ignore::DirEntry::into_path);
    paths.filter(|path| matcher.is_match(fs::relative(path, &start))).collect()
}
