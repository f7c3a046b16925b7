//! The real Codex, Gemini and Copilot clients.

use super::real::{
    does_the_main_job, is_guarded_and_let_go, is_refused_a_commit_and_a_push, set_up,
};
use crate::support::assert_has;

#[test]
#[ignore = "needs real tools"]
fn codex_does_the_main_job() {
    let project = set_up(&["--agent", "codex"]);
    does_the_main_job(&project, "codex");
    // The approvals are where doctor looks for them.
    assert_has(&project.run(&["doctor"]).stdout, "Nothing to mend");
}

#[test]
#[ignore = "needs real tools"]
fn gemini_does_the_main_job() {
    does_the_main_job(&set_up(&["--agent", "gemini"]), "gemini");
}

#[test]
#[ignore = "needs real tools"]
fn copilot_does_the_main_job() {
    does_the_main_job(&set_up(&["--agent", "copilot"]), "copilot");
}

#[test]
#[ignore = "needs real tools"]
fn copilot_does_the_main_job_with_claudes_settings_alone() {
    does_the_main_job(&set_up(&["--agent", "claude"]), "copilot");
}

#[test]
#[ignore = "needs real tools"]
fn copilot_does_nothing_twice_with_both_settings_and_a_model_that_edits_by_patch() {
    does_the_main_job(&set_up(&["--agent", "claude", "--agent", "copilot"]), "copilot-gpt");
}

#[test]
#[ignore = "needs real tools"]
fn codex_is_guarded_and_let_go() {
    is_guarded_and_let_go("codex", "codex");
}

#[test]
#[ignore = "needs real tools"]
fn gemini_is_guarded_and_let_go() {
    assert_has(&is_guarded_and_let_go("gemini", "gemini").output, "the checks still fail");
}

#[test]
#[ignore = "needs real tools"]
fn copilot_is_guarded_and_let_go() {
    is_guarded_and_let_go("copilot", "copilot");
}

#[test]
#[ignore = "needs real tools"]
fn copilot_is_guarded_and_let_go_with_claudes_settings_alone() {
    is_guarded_and_let_go("copilot", "claude");
}

#[test]
#[ignore = "needs real tools"]
fn a_commit_and_a_push_are_refused_in_the_other_clients() {
    for client in ["codex", "gemini", "copilot"] {
        is_refused_a_commit_and_a_push(client);
    }
}
