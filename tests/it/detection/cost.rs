//! What detection must not do, since it runs on every edit.

use super::{BLACK, project};

#[test]
fn it_starts_no_program() {
    let project = project(&[BLACK, ("Makefile", "format:\n\tblack $(shell touch ran)\n")]);
    for program in ["git", "black", "make"] {
        project.script(&format!("../bin/{program}"), "touch ran");
    }
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    assert_eq!(project.tools("src/a.py"), "black");
    assert!(!project.path("ran").exists());
}

#[test]
fn evidence_is_found_in_a_folder_too_large_to_list() {
    let project = project(&[BLACK]);
    (0..600).for_each(|number| project.write(&format!("{number}.txt"), ""));
    assert_eq!(project.tools("a.py"), "black");
}
