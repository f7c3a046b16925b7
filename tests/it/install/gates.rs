//! Which gates `init` writes: the one given, those proposed, or none.

use super::{CONFIG, refuses, succeeds};
use crate::support::{Sandbox, assert_has, assert_lacks};

fn with_two_packages() -> Sandbox {
    let project = Sandbox::new();
    project.write("api/go.mod", "module api\n");
    project.write("api/a_test.go", "package api\n");
    project.write("web/package.json", r#"{"scripts": {"test": "vitest run"}}"#);
    project
}

/// The commands of the gates in formatters.toml.
fn gates(project: &Sandbox) -> Vec<String> {
    let config: toml::Table = project.read("formatters.toml").parse().unwrap();
    let gates = config.get("gate").and_then(toml::Value::as_table).into_iter().flatten();
    gates.map(|(_, gate)| gate["run"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn with_nobody_to_ask_it_warns_and_guesses_nothing_until_told_yes() {
    let project = with_two_packages();
    let said = succeeds(&project, "init");
    assert_has(&said, "Warning: no gate is set");
    assert_has(&said, "`--yes` accepts `go test ./...` in api.");
    assert!(gates(&project).is_empty());

    assert_has(&succeeds(&project, "init --yes"), "`npm test` in web must pass.");
    assert_eq!(gates(&project), ["go test ./...", "npm test"]);
    assert_lacks(&project.read("formatters.toml"), "your test command");
    assert_has(&succeeds(&project, "init --yes"), "Unchanged: formatters.toml");
}

#[cfg(unix)]
#[test]
#[ignore = "needs real tools"]
fn on_a_terminal_it_asks_about_each_gate() {
    let cases: [(&str, &[&str]); 4] = [
        ("\nn\n\nn\n", &["go test ./..."]),
        ("no\nn\nmake check\n\nn\n", &["make check"]),
        ("n\nn\n\n", &[]),
        ("what?\nY\nyes\n\n\nn\n", &["go test ./...", "npm test"]),
    ];
    for (typed, expected) in cases {
        let project = with_two_packages();
        assert_has(
            &super::terminal::typed(&project, &["init"], typed),
            "Run `go test ./...` in api before",
        );
        assert_eq!(gates(&project), expected, "{typed:?}");
        assert_lacks(&project.read("formatters.toml"), "isolated");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs real tools"]
fn only_the_person_can_say_that_a_gate_is_isolated() {
    let project = with_two_packages();
    assert_has(
        &super::terminal::typed(&project, &["init"], "y\ny\nn\ny\nn\n"),
        "can then cancel a run",
    );
    let written = project.read("formatters.toml");
    assert_eq!(written.matches("isolated = true").count(), 1);
    assert_has(written.split("npm test").nth(1).unwrap(), "isolated = true");

    let project = with_two_packages();
    succeeds(&project, "init --yes");
    assert_lacks(&project.read("formatters.toml"), "isolated");
}

#[test]
fn a_given_command_stays_text() {
    let command = "echo \"a\\b\" 'c' # é\n[stop]";
    for existing in [None, Some("version = 1"), Some("\u{feff}version = 1\r\n")] {
        let project = Sandbox::new();
        existing.inspect(|text| project.write("formatters.toml", text));
        assert_eq!(project.run(&["init", "--gate", command]).code, 0);
        assert!(project.read("formatters.toml").starts_with(existing.unwrap_or("#")));
        assert_eq!(gates(&project), [command]);
    }
}

#[test]
fn an_existing_configuration_is_never_overruled() {
    let project = with_two_packages().with_config(CONFIG);
    assert_lacks(&succeeds(&project, "init --yes"), "npm test");
    assert_has(&refuses(&project, "init --gate true"), "has other gates already");
    assert_eq!(project.read("formatters.toml"), CONFIG);

    project.write("formatters.toml", "[lang.python]\nfix = [\"blak\"]\n");
    assert_has(&refuses(&project, "init"), "formatters.toml:2");
    assert_has(&refuses(&project, "init --gate="), "--gate needs a command");
}
