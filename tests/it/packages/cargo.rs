//! `cargo install`, and the archive of a release.

use super::builds::{VERSION, Workshop, own_settings};
use super::team::{succeed, works_from};
use crate::support::assert_has;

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
fn heavy_the_archive_has_the_binary_its_manual_and_completions() {
    let workshop = Workshop::new();
    workshop.build("archive");
    let mut tar = workshop.place.command("tar");
    succeed(tar.arg("--strip-components=1").arg("-xzf").arg(workshop.built(".tar.gz")));
    let unpacked = &workshop.place;
    assert_has(&unpacked.read("editgate.1"), ".TH editgate 1");
    assert_has(&unpacked.read("LICENSE-MIT"), "The editgate authors");
    assert_has(&unpacked.read("completions/_editgate"), "#compdef editgate");
    let complete = ". completions/editgate.bash; COMP_WORDS=(editgate pre) COMP_CWORD=1; \
                    _editgate editgate pre editgate; echo \"${COMPREPLY[@]}\"";
    assert_eq!(succeed(unpacked.command("bash").args(["-c", complete])), "pre-push\n");
    works_from(&unpacked.root);
}
