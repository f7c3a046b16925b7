//! `cargo install`, and the packages that are built with the machine's own compiler.

use super::builds::{VERSION, Workshop, own_settings};
use super::team::{succeed, works_from};

fn install(workshop: &Workshop, source: &[&str]) {
    let mut cargo = workshop.command("cargo");
    succeed(cargo.args(["install", "--locked", "--debug", "--root", "installed"]).args(source));
    works_from(&workshop.place.outside.join("installed/bin"));
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_crate_installs() {
    let workshop = Workshop::new();
    workshop.build("crate");
    // With today's times, or cargo would take an earlier run's build for this one's.
    succeed(workshop.command("tar").arg("-xzmf").arg(workshop.built(".crate")));
    install(&workshop, &["--path", &format!("editgate-{VERSION}"), "--config", &own_settings(17)]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_git_url_installs() {
    let workshop = Workshop::new();
    let url = format!("file://{}", workshop.repository().display());
    install(&workshop, &["--git", &url, "editgate", "--config", &own_settings(19)]);
}

#[test]
#[ignore = "needs real tools"]
fn heavy_the_packages_for_this_machine_alone_hold_a_program_that_runs() {
    let workshop = Workshop::new();
    workshop.build("archive npm wheel");
    let npm = format!("64-{VERSION}.tgz");
    for (package, unpack, program) in [
        (".tar.gz", "tar -xzf \"$0\"", "editgate-*/editgate"),
        (&npm, "tar -xzf \"$0\"", "package/bin/editgate"),
        (".whl", "uv pip install -q --offline --target wheel \"$0\"", "wheel/bin/editgate"),
    ] {
        let mut shell = workshop.place.command("sh");
        shell.args(["-c", &format!("{unpack} && {program} --version")]);
        assert_eq!(succeed(shell.arg(workshop.built(package))), format!("editgate {VERSION}\n"));
    }
}
