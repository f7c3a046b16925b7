//! Secrets in the environment may be used, and not printed.

use super::commands::{ask_about, table};
use super::{MADE_UP, assert_stopped, bash, verdict};
use crate::support::{Sandbox, assert_lacks};

fn with_secrets() -> Sandbox {
    Sandbox::new()
        .with_env("TRACKER_API_TOKEN", MADE_UP)
        .with_env("DATABASE_URL", "postgres://app:pw-83c1d0aa@db/app")
        .with_env("TOKEN_LIMIT", "4096")
        .with_env("APP_MODE", "test")
}

#[test]
fn only_a_command_that_would_print_a_secret_is_refused() {
    let sandbox = with_secrets();
    let wrong = table("environment.txt").into_iter().filter_map(|(name, command)| {
        let answer = ask_about(&sandbox, &command);
        let (decision, reason) = verdict(&answer);
        assert_lacks(reason, MADE_UP);
        let is_right = match &*name {
            "nothing" => answer.0.is_null(),
            name => decision == "deny" && reason.contains(name),
        };
        (!is_right).then(|| format!("{command}\n    wanted {name}, got {reason:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_advice_works_and_passes() {
    let sandbox = with_secrets();
    let answer = bash(&sandbox, "echo $TRACKER_API_TOKEN");
    let advised: Vec<_> = verdict(&answer).1.split('`').skip(1).step_by(2).collect();
    assert_eq!(advised, ["test -n \"$TRACKER_API_TOKEN\" && echo set", "env | cut -d= -f1"]);
    advised.iter().for_each(|command| bash(&sandbox, command).assert_silent());
}

#[test]
fn an_environment_may_be_printed_if_it_has_no_secret_or_the_guard_is_off() {
    bash(&Sandbox::new().with_env("TOKEN_LIMIT", "4096"), "env").assert_silent();
    assert_stopped(&bash(&with_secrets(), "env"), "deny", "DATABASE_URL, TRACKER_API_TOKEN");
    bash(&with_secrets().with_config("guard.secrets = false"), "env").assert_silent();
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_file_is_the_environment_too() {
    for command in [
        "cat /proc/self/environ",
        "tr '\\0' '\\n' < /proc/self/environ",
        "strings /proc/$$/environ",
    ] {
        assert_stopped(&bash(&with_secrets(), command), "deny", "holds secrets");
    }
}
