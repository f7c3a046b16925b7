//! A separate checkout of a snapshot, in which a gate gives the verdict that it would give in the
//! work tree if the work tree held exactly that snapshot. Nothing that runs there changes the work
//! tree, its installed packages or its builds.
//!
//! No work tree is registered and nothing is stashed, so being killed at any moment costs nobody's
//! work.

mod ignored;
mod neighbours;
mod node;
mod place;
mod products;
mod python;
mod reach;
mod repository;
mod uncommitted;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::tree::Snapshot;
use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::git::WorkTree;
use crate::project::Project;
use crate::project::config::Gate;
use crate::project::environment::Environment;
use crate::project::environment::relocation::{ENVIRONMENTS, Relocation};
use ignored::Lender;
use place::Place;
pub use place::sweep;
use products::Differences;
use repository::Repository;

/// Checkouts for different purposes can be used at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Push,
    /// A gate, or a checker that builds, on the code before a change.
    EarlierRun,
    /// A gate with `writes`, to see what it would change.
    Writing,
    /// A checker that only reads the installed packages, so that links to them will do.
    EarlierReading,
}

pub struct Checkout {
    pub project: Project,
    /// Why a command here may still load code from the person's work tree, or change its packages.
    pub leak: Option<String>,
    /// Ignored paths of the work tree that are not here, since they may have been built from other
    /// sources. A command may fail for want of them.
    pub withheld: Vec<PathBuf>,
    /// Those that are not here because of their size.
    pub too_large: Vec<PathBuf>,
    relocation: Relocation,
    _place: Place,
}

impl Checkout {
    /// Fails rather than give a tree that is not the snapshot's.
    pub fn of(
        home: &Project,
        purpose: Purpose,
        snapshot: &Snapshot,
        deadline: Deadline,
    ) -> Result<Self> {
        let source = home.git.as_ref().context("the project is not in git")?;
        let mut place = Place::take(&home.root, &format!("{purpose:?}"), deadline)?;
        let (root, packages_above) = neighbours::surround(&home.root, &place.tree())
            .context("its folder could not be made")?;
        let relocation = Relocation { from: home.root.clone(), to: root.clone() };
        let (store, links_packages) = (place.store(), purpose == Purpose::EarlierReading);
        fs::create_private_dir(&store.join(if links_packages { "" } else { ENVIRONMENTS }))?;
        place.guard_secrets(home, &relocation, &snapshot.files(&home.root, deadline)?);

        let mut lender = Lender::new(&relocation, &place, links_packages, deadline);
        let differences = fill(source, &root, snapshot, &mut lender, deadline)?;
        for (original, target) in packages_above {
            lender.lend_node_modules(&original, &target, &differences)?;
        }

        let Lender { leak, withheld, too_large, has_python, .. } = lender;
        let environment = Environment::at(&root, &root);
        let leak = leak.or_else(|| environment.leak().map(str::to_owned)).or_else(|| {
            has_python.then(|| python::leak(&relocation, &environment, &differences, deadline))?
        });
        let project = Project::in_git(WorkTree::at(&root).context("the checkout has vanished")?);
        Ok(Self { project, leak, withheld, too_large, relocation, _place: place })
    }

    /// Why a gate, whose folder is in this checkout, must not run here.
    pub fn objection_to(&self, gate: &Gate) -> Option<String> {
        self.leak.clone().or_else(|| reach::beyond_checkout(&self.relocation, gate))
    }
}

/// Puts a snapshot of one repository at `root`, and then those of the repositories inside it.
fn fill(
    source: &WorkTree,
    root: &Path,
    snapshot: &Snapshot,
    lender: &mut Lender,
    deadline: Deadline,
) -> Result<Differences> {
    let home = Project::in_git(source.clone());
    let now = Snapshot::take(&home, deadline)?;
    let files = snapshot.files(&source.root, deadline)?;
    files.keys().try_for_each(|path| lender.place.expect(&root.join(path)))?;
    Repository { source, root, deadline }.check_out(snapshot.head.as_deref(), &files)?;
    if root == lender.relocation.to {
        lender.relocation.record(&lender.place.store())?;
    }
    uncommitted::restore(&home, root, snapshot, &now, deadline)?;
    let differences = Differences::between(&source.root, (snapshot, &files), &now, deadline)?;
    lender.lend(&source.root, root, &files, &differences)?;
    differences.make_newest_in(root);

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
    Ok(differences)
}
