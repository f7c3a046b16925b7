//! Has git write a commit's files into a checkout.
//!
//! The person's own repository does it, with another index and work tree. So its filters and their
//! keys, sparse patterns, promisor remote and line endings all apply, as they do at home.

use std::path::Path;

use anyhow::Result;

use super::place::discard;
use crate::base::model::Deadline;
use crate::base::sys::fs::{self, children, digest, link, path_bytes, remove};
use crate::base::sys::git::{self, Git, WorkTree};
use crate::git::tree::Files;

/// Each would watch, or keep an index for, the wrong work tree, or run the person's hooks.
const OVERRIDES: [(&str, &str, &str); 7] = [
    ("core", "bare", "false"),
    ("core", "fsmonitor", ""),
    ("core", "hooksPath", "/dev/null"),
    ("core", "splitIndex", "false"),
    ("core", "untrackedCache", "false"),
    ("index", "sparse", "false"),
    ("submodule", "recurse", "false"),
];

/// Where LFS, git-crypt, transcrypt and git-annex keep their data and keys.
const FILTER_FOLDERS: [&str; 4] = ["lfs", "git-crypt", "crypt", "annex"];

pub struct Repository<'a> {
    pub source: &'a WorkTree,
    pub root: &'a Path,
    pub deadline: Deadline,
}

impl Repository<'_> {
    /// Leaves exactly the commit's files at the root, and whatever they ignore.
    pub fn check_out(&self, commit: Option<&str>, files: &Files) -> Result<()> {
        let stamp_file = self.root.join(".git/editgate-conversions");
        let stamp = self.conversions(files)?;
        // Git rewrites no unchanged file when only the rules for writing it have changed. And a run
        // that was killed can leave anything behind. Starting afresh mends both.
        let is_current = fs::read_text(&stamp_file).is_ok_and(|earlier| earlier == stamp);
        if !is_current || self.update(commit).is_err() {
            discard(self.root);
            self.update(commit)?;
        }
        Ok(fs::write_private(&stamp_file, stamp.as_bytes())?)
    }

    fn update(&self, commit: Option<&str>) -> Result<()> {
        self.write_git_dir(commit)?;
        self.run(&["read-tree", "--reset", "-u", commit.unwrap_or("--empty")])?;
        self.run(&["clean", "--quiet", "-ffd"])
    }

    fn run(&self, args: &[&str]) -> Result<()> {
        let git = Git::new(self.root, self.deadline);
        let settings = OVERRIDES.map(|(section, key, value)| format!("-c {section}.{key}={value}"));
        let job = git.job().args(settings.iter().flat_map(|setting| setting.split(' '))).args(args);
        let job = job.env("GIT_DIR", &self.source.own_dir).env("GIT_WORK_TREE", self.root);
        git.finish(job.env("GIT_INDEX_FILE", self.root.join(".git/index"))).map(drop)
    }

    /// A name for all that decides which files are written, and with what bytes.
    fn conversions(&self, files: &Files) -> Result<String> {
        let settings =
            Git::new(&self.source.root, self.deadline).bytes(["config", "--list", "-z"])?;
        let is_relevant = |setting: &&[u8]| {
            ["core.", "filter.", "lfs."].iter().any(|start| setting.starts_with(start.as_bytes()))
        };
        let settings = git::records(&settings).filter(is_relevant).map(<[u8]>::to_vec);
        let attributes = files.iter().filter(|(path, _)| path.ends_with(".gitattributes"));
        let attributes = attributes.map(|entry| format!("{entry:?}").into_bytes());
        let own = [
            self.source.common_dir.join("info/attributes"),
            self.source.own_dir.join("info/sparse-checkout"),
        ];
        let own = own.map(|file| std::fs::read(file).unwrap_or_default());
        Ok(digest(settings.chain(attributes).chain(own)))
    }

    /// A repository for the gates' own use of git, which borrows the objects and the settings.
    /// `git init` would follow the person's defaults for formats, which need not be the source's.
    fn write_git_dir(&self, commit: Option<&str>) -> Result<()> {
        let (own, common) = (self.root.join(".git"), &self.source.common_dir);
        children(&own).filter(|path| !path.ends_with("index")).for_each(|path| remove(&path));
        fs::create_private_dir(&own.join("refs"))?;
        let write = |name: &str, bytes: &[u8]| fs::write_private(&own.join(name), bytes);
        write("HEAD", format!("{}\n", commit.unwrap_or("ref: refs/heads/main")).as_bytes())?;
        write("objects/info/alternates", path_bytes(&common.join("objects")))?;
        write("config", &self.settings(commit))?;
        // Builds ask `git describe` for a version, and `git diff main` for what to test.
        let list =
            "for-each-ref|--format=%(objectname) %(refname)|refs/heads|refs/remotes|refs/tags";
        write("packed-refs", &Git::new(&self.source.root, self.deadline).bytes(list.split('|'))?)?;

        let in_either = |name| {
            [&self.source.own_dir, common]
                .map(|dir| dir.join(name))
                .into_iter()
                .find(|it| it.exists())
        };
        for name in ["shallow", "info/exclude", "info/attributes", "info/sparse-checkout"] {
            if let Some(original) = in_either(name) {
                write(name, &std::fs::read(original)?)?;
            }
        }
        for name in FILTER_FOLDERS {
            if let Some(original) = in_either(name) {
                link(&original, &own.join(name))?;
            }
        }
        Ok(())
    }

    /// Git takes a repository's format and its work tree from this file alone, and none of that
    /// from the files that it includes.
    fn settings(&self, commit: Option<&str>) -> Vec<u8> {
        let mut text = b"[include]\n".to_vec();
        for file in
            [self.source.common_dir.join("config"), self.source.own_dir.join("config.worktree")]
        {
            text.extend(b"path = \"");
            for byte in path_bytes(&file) {
                match byte {
                    b'"' | b'\\' => text.extend([b'\\', *byte]),
                    b'\n' => text.extend(b"\\n"),
                    _ => text.push(*byte),
                }
            }
            text.extend(b"\"\n");
        }
        let format: &[_] = match commit.map(str::len) {
            Some(64) => &[
                ("core", "repositoryFormatVersion", "1"),
                ("extensions", "objectFormat", "sha256"),
            ],
            _ => &[("core", "repositoryFormatVersion", "0")],
        };
        for (section, key, value) in OVERRIDES.iter().chain(format) {
            text.extend(format!("[{section}]\n{key} = {value}\n").bytes());
        }
        text
    }
}
