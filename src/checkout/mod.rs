//! A separate checkout of a snapshot, in which a gate gives the verdict that it would give in the
//! work tree if the work tree held exactly that snapshot.
//!
//! No work tree is registered and nothing is stashed, so being killed at any moment costs nobody's
//! work.

mod ignored;
mod neighbours;
mod node;
mod place;
mod products;
mod python;
mod repository;
mod uncommitted;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::environment::Environment;
use crate::environment::relocation::Relocation;
use crate::model::Deadline;
use crate::plan::Project;
use crate::sys::git::WorkTree;
use crate::tree::Snapshot;
use ignored::Lender;
use place::Place;
use products::Differences;
use repository::Repository;

pub struct Checkout {
    pub project: Project,
    /// Why a command here may still load code from the person's work tree.
    pub leak: Option<String>,
    /// Ignored paths of the work tree that are not here, since they may have been built from other
    /// sources. A command may fail for want of them.
    pub withheld: Vec<PathBuf>,
    _place: Place,
}

impl Checkout {
    /// Fails rather than give a tree that is not the snapshot's. Checkouts for different purposes
    /// can be used at the same time.
    pub fn of(
        home: &Project,
        purpose: &str,
        snapshot: &Snapshot,
        deadline: Deadline,
    ) -> Result<Self> {
        let source = home.git.as_ref().context("the project is not in git")?;
        let place = Place::take(&home.root, purpose, deadline)?;
        let root = neighbours::surround(&home.root, &place.tree())
            .context("its folder could not be made")?;
        let relocation = Relocation { from: home.root.clone(), to: root.clone() };
        let mut lender = Lender::new(&relocation, deadline);
        fill(source, &root, snapshot, &mut lender, deadline)?;
        relocation.record()?;

        let environment = Environment::at(&root, &root);
        let leak = lender.leak.or_else(|| environment.leak().map(str::to_owned));
        let leak = leak.or_else(|| {
            lender.has_python.then(|| python::global_leak(&relocation, &environment, deadline))?
        });
        Ok(Self {
            project: Project::in_git(WorkTree::at(&root).context("the checkout has vanished")?),
            leak,
            withheld: lender.withheld,
            _place: place,
        })
    }
}

/// Puts a snapshot of one repository at `root`, and then those of the repositories inside it.
fn fill(
    source: &WorkTree,
    root: &Path,
    snapshot: &Snapshot,
    lender: &mut Lender,
    deadline: Deadline,
) -> Result<()> {
    let home = Project::in_git(source.clone());
    let now = Snapshot::take(&home, deadline)?;
    let files = snapshot.files(&source.root, deadline)?;
    Repository { source, root, deadline }.check_out(snapshot.head.as_deref(), &files)?;
    uncommitted::restore(&home, root, snapshot, &now, deadline)?;
    let differences = Differences::between(&source.root, &files, &now, deadline)?;
    lender.lend(&source.root, root, &files, &differences)?;

    for (path, identity) in &files {
        let Some(state) = identity.strip_prefix("160000 ") else { continue };
        let Some(inner) = WorkTree::at(&source.root.join(path)) else { continue };
        let is_as_now = now.dirty.get(path).is_some_and(|now| now.as_ref() == Some(identity));
        let mut fill_inner = || {
            let snapshot = uncommitted::inner_snapshot(&inner, state, is_as_now, deadline)?;
            let root = place::make_way(root, path)?;
            fill(&inner, &root, &snapshot, lender, deadline)
        };
        fill_inner().with_context(|| format!("submodule {}", path.display()))?;
    }
    Ok(())
}
