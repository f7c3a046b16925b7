//! Notifications. A sandbox has no desktop unless a test starts one, on a bus of its own.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::stop::counted;
use crate::support::{Answer, Sandbox, assert_has, link, repository, toolbox};

const AWKWARD: &str = "-t 1 $(touch ran) `touch ran` 'a' \"b\" <i>c</i> & d\\n; é";

fn notify(project: &Sandbox, message: &str) -> Answer {
    project.hook("Notification", json!({ "message": message, "notification_type": "idle_prompt" }))
}

fn sequence(answer: &Answer) -> &str {
    answer.0["terminalSequence"].as_str().unwrap_or_default()
}

#[test]
fn without_a_desktop_each_terminal_gets_its_own_sequence_and_a_bell() {
    for (variable, terminal, expected) in [
        ("TERM_PROGRAM", "iTerm.app", "9;editgate in project: Yes; or no?"),
        ("TERM", "xterm-kitty", "99;;editgate in project: Yes; or no?"),
        ("TERM", "foot", "777;notify;editgate in project;Yes, or no?"),
    ] {
        let answer = notify(&Sandbox::new().with_env(variable, terminal), "Yes; or no?");
        assert_eq!(answer.0, json!({ "terminalSequence": format!("\x1b]{expected}\x07\x07") }));
    }
}

#[test]
fn a_message_cannot_end_the_sequence_start_another_or_show_a_secret() {
    let project = Sandbox::new();
    project.write(".env", "API_KEY=Zq81Zq81Zq81\n");
    assert_eq!(
        sequence(&notify(&project, "a\x07\x1b]0;b\x1b\\\u{9c}\u{9b}c\r\n\0Zq81Zq81Zq81")),
        "\x1b]9;editgate in project: a ]0;b \\ c [masked]\x07\x07"
    );
    let long = notify(&project, &"é".repeat(9000));
    assert!(sequence(&long).len() < 500 && sequence(&long).ends_with("é…\x07\x07"));
    assert_has(sequence(&notify(&project, "")), "The agent is waiting for you");
}

#[test]
fn stop_notifies_only_when_it_gives_way_and_all_of_it_can_be_turned_off() {
    for is_on in [true, false] {
        let project = counted(&format!("[stop]\nmax-blocks = 1\n[notify]\nenabled = {is_on}\n"));
        project.agent_writes("state.txt", "bad\n");
        assert_eq!(sequence(&project.stop()), "");
        let last = project.stop_again();
        assert_has(last.for_person(), "the checks still fail");
        assert_eq!(sequence(&last).contains("gate \"tests\" fails"), is_on, "{last:?}");
        assert_eq!(notify(&project, "Waiting").0.is_null(), !is_on);
    }
}

/// A process that prints lines, and ends with the test.
struct Service(Child, BufReader<ChildStdout>);

impl Service {
    /// Returns once it has printed its first line.
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut service = Self(child, output);
        assert_ne!(service.line(), "");
        service
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        line
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A project whose `PATH` holds one program, and its bus, on which nothing listens yet.
fn with_bus(program: &str) -> (Sandbox, Service) {
    toolbox("desktop");
    let project = Sandbox::new();
    let address = format!("unix:path={}/bus", project.outside.display());
    let rules = "<allow own='*'/><allow send_destination='*'/><allow receive_sender='*'/>";
    let policy = format!("<policy context='default'>{rules}</policy>");
    project
        .write("../bus.xml", format!("<busconfig><listen>{address}</listen>{policy}</busconfig>"));
    let bus = Service::start(
        project.command("dbus-daemon").args(["--config-file=../bus.xml", "--print-address"]),
    );
    link(&Path::new("/usr/bin").join(program), &project.home.join(program));
    let path = project.home.clone();
    (project.with_env("DBUS_SESSION_BUS_ADDRESS", address).with_env("PATH", path), bus)
}

#[test]
#[ignore = "needs real tools"]
fn heavy_a_desktop_gets_the_text_as_it_is_and_the_terminal_stands_in_for_one_that_is_absent() {
    for program in ["notify-send", "gdbus"] {
        let (project, _bus) = with_bus(program);
        assert_has(sequence(&notify(&project, "Nobody listens")), "Nobody listens");

        let script = repository("tests/it/context/desktop.py");
        let mut desktop = Service::start(project.command("/usr/bin/python3").arg(script));
        notify(&project, AWKWARD).assert_silent();
        let markup = AWKWARD.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let shown: Value = serde_json::from_str(&desktop.line()).unwrap();
        assert_eq!(shown, json!(["editgate in project", markup]), "{program}");

        let remote = project.with_env("SSH_CONNECTION", "192.0.2.1 1 192.0.2.2 22");
        assert_has(sequence(&notify(&remote, "Far away")), "Far away");
    }
}
