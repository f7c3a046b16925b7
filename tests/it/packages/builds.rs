//! Compiles editgate for a package, reusing the dependencies that were compiled for the tests.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::team::{packagers, succeed};
use crate::support::{EDITGATE, Sandbox, repository};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Cargo files the build of a package by its settings, not its folder, and would take one copy of
/// editgate for another. So each copy is built with a number of its own.
pub fn own_settings(number: u32) -> String {
    format!("profile.dev.package.editgate.codegen-units = {number}")
}

/// Where one test's builds happen and land.
pub struct Workshop {
    pub place: Sandbox,
    pub dist: PathBuf,
    /// The caller's own variables, which cargo may need to reach its registry, and then ours.
    pub env: Vec<(OsString, OsString)>,
}

impl Workshop {
    pub fn new() -> Self {
        let place = packagers(Sandbox::without_git());
        let target = Path::new(EDITGATE).ancestors().nth(2).unwrap();
        let ours = [
            ("PATH", place.env[&OsString::from("PATH")].clone()),
            // Only intermediate files are shared, so the binary under test is never replaced.
            ("CARGO_BUILD_BUILD_DIR", target.into()),
            ("CARGO_TARGET_DIR", place.outside.join("target").into()),
        ];
        let env = std::env::vars_os().chain(ours.map(|(name, value)| (name.into(), value)));
        Self { dist: place.outside.join("dist"), env: env.collect(), place }
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.place.outside).envs(self.env.iter().cloned());
        command
    }

    /// Runs `packaging/build` in the checkout.
    pub fn build(&self, kinds: &str) {
        let mut command = self.command("sh");
        command.arg(repository("packaging/build")).args(["--profile", "dev", "--out"]);
        succeed(command.arg(&self.dist).args(kinds.split(' ')));
    }

    /// The one package whose name ends so.
    pub fn built(&self, ending: &str) -> PathBuf {
        let all = self.dist.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let found: Vec<_> = all.filter(|path| path.to_str().unwrap().ends_with(ending)).collect();
        assert_eq!(found.len(), 1, "{found:?}");
        found[0].clone()
    }

    /// A git repository of the checkout's files as they are now, tagged with the version.
    pub fn repository(&self) -> &Path {
        let mut list = self.command("git");
        list.current_dir(repository("")).args(["ls-files", "-z", "-co", "--exclude-standard"]);
        for name in succeed(&mut list).split('\0').filter(|name| repository(name).is_file()) {
            fs::create_dir_all(self.place.path(name).parent().unwrap()).unwrap();
            fs::copy(repository(name), self.place.path(name)).unwrap();
        }
        self.place.git(&["init", "-q", "-b", "main"]);
        self.place.commit();
        self.place.git(&["tag", &format!("v{VERSION}")]);
        &self.place.root
    }
}
