//! Plays the git commands of a line on a copy of the index, to learn what they would commit.
//!
//! No ref, index or file changes. The objects that it stores have no name, so git's housekeeping
//! removes them in time.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::joined::{self, id_from};
use crate::base::model::Deadline;
use crate::base::shell::{ArgList, GitCall, Word, listed};
use crate::base::sys::fs;
use crate::base::sys::git::{self, Git, WorkTree};
use crate::base::sys::process::Job;

/// The options of `git add` and `git rm --cached` that need no input and touch only the index.
const STAGING: &str = "-A --all --no-all -u --update -f --force -v --verbose -N --intent-to-add \
    --ignore-removal --ignore-errors --renormalize --chmod --sparse --cached -r -q --quiet \
    --ignore-unmatch -n --dry-run";

const INDEX: &str = "index";
/// What the latest commit was made from, which for `git commit PATH` is not the index.
const COMMITTED: &str = "committed";

pub struct Rehearsal<'a> {
    pub git: Git<'a>,
    tree: &'a WorkTree,
    deadline: Deadline,
    scratch: tempfile::TempDir,
    head: Option<String>,
    /// `None` if `HEAD` is detached.
    pub branch: Option<String>,
    /// The refs that the line has set, by their full names.
    pub refs: BTreeMap<String, String>,
    /// The commits that it has made.
    pub made: BTreeSet<String>,
}

/// By relative path.
#[derive(Default)]
pub struct Staging {
    /// The files that the line's commits change.
    pub committed: BTreeSet<PathBuf>,
    /// The files that then still differ from the last of those commits, untracked ones included.
    pub left: BTreeSet<PathBuf>,
}

impl<'a> Rehearsal<'a> {
    pub fn new(tree: &'a WorkTree, deadline: Deadline) -> Result<Self> {
        let (git, scratch) = (Git::new(&tree.root, deadline), tempfile::tempdir()?);
        copy_index(&tree.own_dir.join(INDEX), &scratch.path().join(INDEX))?;
        let branch = git.text(["symbolic-ref", "--quiet", "HEAD"]).ok();
        let branch = branch.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        let (head, refs, made) = (git.commit("HEAD"), BTreeMap::new(), BTreeSet::new());
        Ok(Self { git, tree, deadline, scratch, head, branch, refs, made })
    }

    /// Fails if it cannot tell what the call would do to the index, `HEAD` or a ref.
    pub fn follow(&mut self, call: &GitCall) -> Result<()> {
        let words = if call.subcommand == "commit" { call.plain_args() } else { call.args.into() };
        let creating = "-b -B -c -C --create --force-create";
        let valued = match call.subcommand {
            "checkout" | "switch" => creating,
            "commit" => call.valued_options(),
            "tag" => "-m -F -u --message --file",
            _ => "",
        };
        let args = ArgList::parse(&words, valued);
        let has_only = |names| args.count(names) == args.options.len();
        let dir = call.dir.as_deref().context("its folder is not known")?;
        let is_redirected = call.env.iter().any(|(name, _)| listed("GIT_DIR GIT_INDEX_FILE", name));
        ensure!(!is_redirected && !call.global.has("--git-dir"), "it may be another repository's");
        match call.subcommand {
            "push" | "fetch" | "config" => {}
            "remote" if listed("show get-url update prune", args.operand(0)) => {}
            "remote" | "branch" | "tag" if args.operands.is_empty() => {}
            "branch" if args.has("-d -D --delete -u --set-upstream-to --list --contains") => {}
            "add" | "stage" | "rm" if has_only(STAGING) => {
                ensure!(call.subcommand != "rm" || args.has("--cached"), "it deletes files");
                let options = words.iter().take_while(|word| word.text != "--");
                let options = options.map(|word| &*word.text).filter(|it| it.starts_with('-'));
                let line: Vec<_> = [call.subcommand].into_iter().chain(options).collect();
                self.on_paths(INDEX, dir, &line, &args.operands)?;
            }
            "restore" if args.has("-S --staged") && has_only("-S --staged -q --quiet") => {
                self.unstage(dir, &args.operands)?;
            }
            "reset" if has_only("-q --quiet --mixed") => {
                let from = usize::from(args.operand(0) == "HEAD");
                let is_path = args.separator == Some(from) || dir.join(args.operand(from)).exists();
                ensure!(is_path, "it may move HEAD");
                self.unstage(dir, &args.operands[from..])?;
            }
            "commit" => self.commit(dir, &args)?,
            "checkout" | "switch"
                if args.has(creating) && !args.has("-f --force --discard-changes") =>
            {
                let name = args.values(creating).next().filter(|it| it.is_known());
                let start = args.operands.first().map(|start| self.resolve(&start.text));
                ensure!(start.transpose()?.is_none_or(|it| it == self.head), "it changes files");
                self.branch = Some(name.context("its branch is not known")?.text.clone());
                self.move_head(self.head.clone());
            }
            "tag" if has_only("-a --annotate -s --sign -f --force -m -F -u --message --file") => {
                let target = self.resolve(args.operands.get(1).map_or("HEAD", |it| &it.text))?;
                self.refs.extend(target.map(|it| (format!("refs/tags/{}", args.operand(0)), it)));
            }
            _ => bail!("it may change the index or a ref"),
        }
        Ok(())
    }

    /// The full name of the ref that a push's source stands for, if it is one.
    pub fn full_name(&self, name: &str) -> Option<String> {
        if listed("HEAD @", name) {
            return Some(format!("refs/heads/{}", self.branch.as_ref()?));
        }
        let ask =
            || self.git.text(["rev-parse", "--quiet", "--verify", "--symbolic-full-name", name]);
        let own = ["", "refs/", "refs/tags/", "refs/heads/"].map(|start| format!("{start}{name}"));
        (own.into_iter().find(|name| self.refs.contains_key(name)))
            .or_else(|| (!name.starts_with('-')).then(ask)?.ok().filter(|it| !it.is_empty()))
    }

    /// The commit that a revision would name by now. `None` if git would find none.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        ensure!(Word::literal(revision).is_known(), "the name of a ref is not known");
        let (name, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let moved = match name {
            "HEAD" | "@" => self.head.as_ref(),
            _ => self.full_name(name).and_then(|name| self.refs.get(&name)),
        };
        Ok(self.git.commit(&format!("{}{steps}", moved.map_or(name, |it| it))))
    }

    /// For a line that has come to a `git commit`.
    pub fn staging(&self) -> Result<Staging> {
        let options = "--porcelain -z -uall --no-renames --ignore-submodules=dirty".split(' ');
        let status = self.job(COMMITTED, &self.tree.root).args(["status"]).args(options);
        let mut staging = Staging::default();
        for record in git::records(&self.git.finish(status)?) {
            let [staged, unstaged, b' ', path @ ..] = record else { continue };
            staging.committed.extend((!b" ?".contains(staged)).then(|| fs::path_from_bytes(path)));
            staging.left.extend((*unstaged != b' ').then(|| fs::path_from_bytes(path)));
        }
        Ok(staging)
    }

    fn commit(&mut self, dir: &Path, args: &ArgList) -> Result<()> {
        if !makes_commit(args) {
            return Ok(());
        }
        ensure!(!args.has("-p --patch --interactive --pathspec-from-file"), "it picks its changes");
        let (paths, all) = (&args.operands, args.has("-a --all"));
        let is_partial = args.has("-o --only") || !paths.is_empty() && !args.has("-i --include");
        if all || !paths.is_empty() {
            self.on_paths(INDEX, dir, &["add", "--update"], paths)?;
        }
        let [index, committed] = [INDEX, COMMITTED].map(|name| self.scratch.path().join(name));
        copy_index(&index, &committed)?;
        if is_partial {
            let named = match paths.is_empty() {
                true => Vec::new(),
                false => {
                    self.on_paths(INDEX, dir, &["ls-files", "-z", "--stage", "--full-name"], paths)?
                }
            };
            let (root, start) = (&self.tree.root, self.head.as_deref().unwrap_or("--empty"));
            self.git.finish(self.job(COMMITTED, root).args(["read-tree", "--reset", start]))?;
            let update = self.job(COMMITTED, root).args(["update-index", "-z", "--index-info"]);
            self.git.finish(update.stdin(named))?;
            if !paths.is_empty() {
                // The named files that were deleted.
                self.on_paths(COMMITTED, dir, &["add", "--update"], paths)?;
            }
        }
        let tree = id_from(self.git, self.job(COMMITTED, &self.tree.root).args(["write-tree"]))?;

        let merged = fs::read_text(&self.tree.own_dir.join("MERGE_HEAD")).unwrap_or_default();
        let merged = if self.made.is_empty() { &*merged } else { "" };
        let head = self.head.as_deref().unwrap_or_default();
        let parents = match args.has("--am[end]") {
            true => self.git.text(["rev-parse", &format!("{head}^@")])?,
            false => format!("{head} {merged}"),
        };
        let earlier = self.git.text(["rev-parse", "--verify", &format!("{head}^{{tree}}")]);
        let is_empty = earlier.is_ok_and(|it| it == tree) && merged.is_empty();
        if !is_empty || args.has("--am[end] --allow-empty") {
            let commit = joined::unnamed(self.git, &tree, parents.split_whitespace(), "Rehearsal")?;
            self.made.insert(commit.clone());
            self.move_head(Some(commit));
        }
        Ok(())
    }

    fn move_head(&mut self, to: Option<String>) {
        self.refs.extend(self.full_name("HEAD").zip(to.clone()));
        self.head = to;
    }

    fn unstage(&self, dir: &Path, paths: &[&Word]) -> Result<()> {
        let source = self.head.as_deref().context("there is no commit yet")?;
        let everything = Word::literal(":/");
        let paths = if paths.is_empty() { &[&everything] } else { paths };
        self.on_paths(INDEX, dir, &["restore", "--staged", "--source", source], paths).map(drop)
    }

    fn on_paths(&self, index: &str, dir: &Path, line: &[&str], paths: &[&Word]) -> Result<Vec<u8>> {
        ensure!(paths.iter().all(|it| it.is_known() && it.found.is_none()), "a path is not known");
        let expanded = paths.iter().flat_map(|word| match word.glob {
            Some(_) => word.paths(Some(dir)).into_iter().map(OsString::from).collect(),
            None => vec![OsString::from(&word.text)],
        });
        self.git.finish(self.job(index, dir).args(line).args(["--"]).args(expanded))
    }

    fn job(&self, index: &str, dir: &Path) -> Job {
        let job = Git::new(dir, self.deadline).job();
        let job = job.args(["-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null"]);
        job.env("GIT_INDEX_FILE", self.scratch.path().join(index))
    }
}

/// False for the forms of `git commit` that only show something.
pub fn makes_commit(args: &ArgList) -> bool {
    !args.has("--dry-run --short --porcelain --long -h --help")
}

/// Git compares an index's time with each file's, to see a change that came in the same instant.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let Ok(original) = from.metadata() else { return Ok(()) };
    std::fs::copy(from, to)?;
    std::fs::File::options().write(true).open(to)?.set_modified(original.modified()?)
}
