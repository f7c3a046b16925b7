//! What `init` and `doctor` do on a terminal.

use super::{CONFIG, succeeds};
use crate::support::{Sandbox, assert_has, assert_lacks, finish};

/// Runs editgate on a terminal where these keys are typed and then Ctrl-D, and returns what it shows.
pub fn typed(project: &Sandbox, arguments: &[&str], keys: &str) -> String {
    let mut command = project.command("python3");
    command.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", "editgate"]).args(arguments);
    finish(command.env("TERM", "xterm"), format!("{keys}\x04").as_bytes()).stdout
}

#[test]
fn init_tries_the_gate_if_the_person_agrees_and_advises_on_a_red_one() {
    for (gate, keys, result, is_advised) in [
        ("touch ran", "n\n", "Run the tests once now", false),
        ("touch ran", "y\n", "The gate tests passed", false),
        ("touch ran; exit 1", "y\n", "The gate tests failed", true),
        ("touch ran; no-such-runner", "y\n", "The gate tests could not start", false),
    ] {
        let project = Sandbox::new();
        let shown = typed(&project, &["init", "--gate", gate], keys);
        assert_has(&shown, result);
        assert_eq!(shown.contains("known-failures = \"allow\""), is_advised, "{shown}");
        assert_eq!(project.path("ran").exists(), keys == "y\n");
    }
}

#[test]
fn doctor_shows_what_it_is_doing_but_not_in_a_pipe() {
    let project = Sandbox::new().with_config(&CONFIG.replace("git stripspace", "./slow"));
    project.script("slow", "sleep 0.5; cat");
    project.write("a.txt", "good\n");
    succeeds(&project, "init");
    assert_has(&typed(&project, &["doctor"], ""), "Trying trim on a.txt");
    assert_lacks(&succeeds(&project, "doctor"), "Trying");
}
