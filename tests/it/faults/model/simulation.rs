//! One seed's state, and the random choice of edits.

use fastrand::Rng;

use super::ledger::{Author, Id};
use super::oracle::Oracle;
use super::project::{
    self, CALLER, Check, IGNORED, IN_SUBMODULE, MANIFESTS, PLAIN, Rigour, SETTINGS, SOURCE,
    Templates, Variant, texts,
};
use super::world::{Fault, LINKED, MAIN, TREE_NAMES, Tree, World};

pub type Step = Result<(), Fault>;

pub struct Simulation {
    pub variant: Variant,
    pub world: World,
    pub oracle: Oracle,
    pub random: Rng,
    /// The windows that the person has open. Steps are taken in the one at the front.
    pub windows: Vec<Window>,
    pub turns: usize,
}

#[derive(Default)]
pub struct Window {
    pub id: Id,
    /// Where the client was started, and where its shell is now.
    pub project: Tree,
    pub cwd: Tree,
    pub prompts: usize,
    pub calls_left: usize,
    pub follows_block: bool,
    pub has_subagent: bool,
    /// What a command in the background will write when it ends.
    pub background: Option<Edit>,
}

#[derive(Clone)]
pub struct Edit {
    pub tree: Tree,
    pub path: &'static str,
    /// `None` deletes the file.
    pub text: Option<String>,
}

impl Simulation {
    pub fn new(seed: u64, templates: &Templates) -> Self {
        let mut random = Rng::with_seed(seed);
        let [has_submodule, releases, starts_early, allows_known] =
            [(); 4].map(|()| random.usize(..4) == 0);
        let variant = Variant { has_submodule, releases, starts_early, allows_known };
        let mut world = World::copied_from(&templates.root(variant));
        world.note("", "seed", &format!("{variant:?}"));
        let mut oracle = Oracle::new(world.files(MAIN), world.outside("oracle"), allows_known);
        let window = |_| Window { id: oracle.ledger.new_conversation(), ..Window::default() };
        let windows = (0..random.usize(1..=2)).map(window).collect();
        Self { variant, world, oracle, random, windows, turns: 0 }
    }

    pub fn id(&self) -> Id {
        self.windows[0].id
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.random.usize(..100) < percent
    }

    pub fn any_tree(&mut self) -> Tree {
        let cwd = self.windows[0].cwd;
        if self.oracle.ledger.exists(LINKED) && self.chance(30) { 1 - cwd } else { cwd }
    }

    pub fn way_to(&self, tree: Tree) -> String {
        if tree == self.windows[0].cwd {
            String::new()
        } else {
            format!("../{}/", TREE_NAMES[tree])
        }
    }

    /// Nothing, if the chosen file has no place in that tree.
    pub fn any_edit(&mut self) -> Option<Edit> {
        let tree = self.any_tree();
        let files = &self.oracle.ledger.trees[tree];
        let path = match self.random.usize(..20) {
            0 | 1 => IGNORED,
            2..5 if files.contains_key(IN_SUBMODULE) => IN_SUBMODULE,
            5 | 6 => project::package(files)?.value,
            _ => return Some(self.visible_edit(tree)),
        };
        Some(self.edit_of(tree, path))
    }

    /// An edit that git shows, in a place that every tree has.
    pub fn visible_edit(&mut self, tree: Tree) -> Edit {
        let path = match self.random.usize(..20) {
            0 => MANIFESTS[self.random.usize(..MANIFESTS.len())],
            1 => CALLER,
            2..5 => SOURCE,
            _ => PLAIN[self.random.usize(..PLAIN.len())],
        };
        self.edit_of(tree, path)
    }

    pub fn edit_of(&mut self, tree: Tree, path: &'static str) -> Edit {
        let text = texts(path)[usize::from(self.chance(40))][self.random.usize(..2)];
        Edit { tree, path, text: Some(text.to_owned()) }
    }

    pub fn other_settings(&self, tree: Tree) -> Edit {
        let files = &self.oracle.ledger.trees[tree];
        let rigour = if Rigour::of(files) == Rigour::Strict { Rigour::Lax } else { Rigour::Strict };
        Edit { tree, path: SETTINGS, text: Some(rigour.imposed_on(files)) }
    }

    /// The edits that make every work tree green.
    pub fn repairs(&mut self) -> Vec<Edit> {
        let mut repairs = Vec::new();
        for tree in [MAIN, LINKED].into_iter().filter(|tree| self.oracle.ledger.exists(*tree)) {
            for path in project::paths() {
                let [good, bad] = texts(path);
                let text = self.oracle.ledger.trees[tree].get(path);
                if text.map_or(PLAIN.contains(&path), |text| bad.contains(&text.as_str())) {
                    let text = Some(good[self.random.usize(..2)].to_owned());
                    repairs.push(Edit { tree, path, text });
                }
            }
        }
        repairs
    }

    pub fn apply(&mut self, author: Author, edit: &Edit) {
        self.world.put(edit.tree, edit.path, edit.text.as_deref());
        self.changed(author, edit.tree, &[edit.path]);
    }

    pub fn changed(&mut self, author: Author, tree: Tree, written: &[&'static str]) {
        self.oracle.ledger.change(author, tree, self.world.files(tree), written);
    }

    pub fn note(&mut self, what: &'static str, detail: &str) {
        self.world.note(&format!("agent {}", self.id()), what, detail);
    }

    pub fn note_edit(&mut self, what: &'static str, edit: &Edit) {
        self.note(what, &describe(edit));
    }
}

pub fn describe(edit: &Edit) -> String {
    let text = edit.text.as_deref().unwrap_or_default();
    let rigour = if text.contains(Check::Unit.command()) { "strict" } else { "lax" };
    let text = if edit.path == SETTINGS { rigour } else { text };
    format!("{}/{} {text:?}", TREE_NAMES[edit.tree], edit.path)
}
