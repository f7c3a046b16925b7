//! The packages for all five targets, built once for all the tests, and served on loopback.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::builds::VERSION;
use super::server::Server;
use super::team::succeed;
use crate::support::{Sandbox, repository, toolbox};

pub const LINUX: &str = "x86_64-unknown-linux-musl";
pub const LINUX_ARM: &str = "aarch64-unknown-linux-musl";
pub const MAC_INTEL: &str = "x86_64-apple-darwin";
pub const MAC_ARM: &str = "aarch64-apple-darwin";
pub const WINDOWS: &str = "x86_64-pc-windows-msvc";

pub struct Release {
    pub dist: PathBuf,
    /// Below it, `/damaged` has each file with one more byte.
    pub address: String,
}

pub fn release() -> &'static Release {
    static BUILT: LazyLock<Release> = LazyLock::new(|| {
        for set in ["cross", "cross-windows", "cross-zig", "cross-wheels"] {
            toolbox(set);
        }
        let dist = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release");
        let _ = fs::remove_dir_all(&dist);
        let served = dist.clone();
        let address = Server::new().serve(move |path| {
            let (folder, name) = path.rsplit_once('/')?;
            let bytes = fs::read(served.join(name)).ok()?;
            match folder {
                "" => Some(bytes),
                "/damaged" => Some([bytes, vec![0]].concat()),
                _ => None,
            }
        });
        let mut build = Command::new(repository("packaging/build"));
        build.args(["--all-targets", "--profile", "dev", "--url", &address, "--out"]).arg(&dist);
        succeed(build.args(["archive", "wheel", "npm", "installers"]));
        Release { dist, address }
    });
    &BUILT
}

impl Release {
    pub fn archive(&self, target: &str) -> PathBuf {
        let format = if target == WINDOWS { "zip" } else { "tar.gz" };
        self.dist.join(format!("editgate-{VERSION}-{target}.{format}"))
    }

    /// Unpacks a target's archive there, and returns the path of its program.
    pub fn unpack(&self, target: &str, place: &Sandbox) -> PathBuf {
        succeed(bsdtar(place).arg("-xf").arg(self.archive(target)));
        let suffix = if target == WINDOWS { ".exe" } else { "" };
        place.path(&format!("editgate-{VERSION}-{target}/editgate{suffix}"))
    }
}

/// The `tar` of macOS and Windows, which also reads zip files.
pub fn bsdtar(place: &Sandbox) -> Command {
    toolbox("macos-debian");
    place.command("bsdtar")
}
