//! Bad events, odd files and misbehaving tools: a clear message, and nothing lost.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::edit::python;
use crate::stop::counted;
use crate::support::{Answer, EDITGATE, Sandbox, assert_has, eventually, finish};

/// A project whose `.txt` files go through this script, on stdin.
pub fn with_tool(script: &str) -> Sandbox {
    let config = "[lang.text]\nextensions = [\"txt\"]\nfix = [\"own\"]\n\
        [tool.own]\ncommand = \"./tool\"\nstdin = true\n";
    let project = Sandbox::new().with_config(config);
    project.script("tool", script);
    project
}

fn with_more_config(project: Sandbox, more: &str) -> Sandbox {
    let config = project.read("formatters.toml") + more;
    project.with_config(&config)
}

#[test]
fn a_payload_that_cannot_be_read_is_named_and_is_no_verdict() {
    let project = Sandbox::new();
    let deep = "[".repeat(100_000);
    let huge = vec![b' '; (64 << 20) + 1];
    for payload in [b"", &b"{\"a\":"[..], b"[1]", b"\xff\xfe\x00", deep.as_bytes(), &huge] {
        let answer = project.hook_with(&[], payload);
        assert_has(answer.for_person(), "editgate checked nothing");
        assert!(!answer.blocks());
    }
}

#[test]
#[ignore = "needs real tools"]
fn unknown_events_tools_and_fields_are_passed_over() {
    let project = python();
    project.hook("SomethingNew", json!({})).assert_silent();
    project.hook("PostToolUse", json!({ "tool_name": "New", "tool_input": 3 })).assert_silent();
    let mut event = project.write_as_agent("a.py", "x=1\n");
    event["something"] = json!({ "new": [1] });
    project.hook("PostToolUse", event);
    assert_eq!(project.read("a.py"), "x = 1\n");
}

#[test]
fn a_usage_error_exits_zero_and_does_not_pass_for_a_check() {
    let project = counted("");
    let stop = project.event("Stop", json!({})).to_string();
    assert_has(project.hook_with(&["--nonsense"], stop.as_bytes()).reason(), "--nonsense");
}

#[test]
#[ignore = "needs real tools"]
fn a_file_that_is_gone_or_binary_is_passed_over() {
    let project = python();
    let event = project.write_as_agent("a.py", "x=1\n");
    std::fs::remove_file(project.path("a.py")).unwrap();
    project.hook("PostToolUse", event.clone()).assert_silent();
    assert!(!project.path("a.py").exists());
    assert_eq!(project.shell("mkfifo a.py").code, 0);
    project.hook("PostToolUse", event).assert_silent();
    project.agent_writes("b.py", "x=1\0\n").assert_silent();
    assert_eq!(project.read("b.py"), "x=1\0\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_file_that_cannot_be_replaced_or_read_keeps_its_bytes_and_the_cause_is_named() {
    let huge = "x=1\n".repeat(600_000);
    let cases: [(&[u8], &str, &str); 5] = [
        (b"x=1\n", "chmod a-w a.py", "it is read-only"),
        (b"x=1\n", "ln a.py ../same", "it has hard links"),
        (b"x=1\ny='caf\xe9'\n", "true", "line 2 is not UTF-8 (Latin-1"),
        (b"\xff\xfex\0=\x001\0", "true", "it is UTF-16LE"),
        (huge.as_bytes(), "true", "larger than the limit of 2 MiB"),
    ];
    for (bytes, prepare, cause) in cases {
        let project = python();
        let event = project.write_as_agent("a.py", "");
        project.write("a.py", bytes);
        assert_eq!(project.shell(prepare).code, 0);
        assert_has(project.hook("PostToolUse", event).for_person(), cause);
        assert!(std::fs::read(project.path("a.py")).unwrap() == bytes, "{cause}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_source_is_formatted_however_it_was_saved() {
    let project = python();
    for (saved, formatted) in [
        ("x=1\r\ny=2\r\n", "x = 1\r\ny = 2\r\n"),
        ("\u{feff}x=1\ny=2\n", "x = 1\ny = 2\n"),
        ("x=1\ny=2", "x = 1\ny = 2\n"),
    ] {
        let _ = std::fs::remove_file(project.path("a.py"));
        assert_eq!(project.agent_writes("a.py", saved).for_person(), "");
        assert_eq!(project.read("a.py").trim_start_matches('\u{feff}'), formatted);
    }
    // In a file that was never formatted, the line endings and the mark are not the agent's.
    project.write("old.py", "\u{feff}a=1\r\nb=2\r\nc=3");
    project.agent_edits("old.py", "b=2", "b=4");
    assert_eq!(project.read("old.py"), "\u{feff}a=1\r\nb = 4\r\nc=3");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_name_that_is_not_utf8_does_not_blind_stop() {
    let project = counted("");
    assert_eq!(project.shell(r"printf x >$(printf 'caf\351.txt')").code, 0);
    project.prompt();
    project.agent_writes("state.txt", "bad\n");
    assert!(project.stop().blocks());
    project.agent_writes("state.txt", "better\n");
    project.stop_again().assert_silent();
}

#[test]
fn what_a_broken_tool_prints_never_reaches_the_file() {
    let tools = [
        ("echo half; kill -KILL $$", "killed by signal 9"),
        ("echo half; echo 'no licence' >&2; exit 3", "no licence"),
        ("cat >/dev/null", "blank"),
        ("printf 'caf\\351\\n'", "UTF-8"),
        ("yes | head -c 150000000", "more than"),
    ];
    for (script, cause) in tools.into_iter().filter(|it| cfg!(unix) || !it.1.contains("signal")) {
        let project = with_tool(script);
        let answer = project.agent_writes("a.txt", "mine\n");
        assert_has(answer.for_person(), cause);
        assert_eq!((answer.for_agent(), &*project.read("a.txt")), ("", "mine\n"));
        project.agent_writes("b.txt", "mine\n").assert_silent();
    }
}

#[test]
fn a_tool_that_hangs_is_ended_with_its_grandchildren() {
    let script = "trap '' TERM; sh -c 'sleep 600 & echo $! >~/grandchild; wait' & wait";
    let project = with_more_config(with_tool(script), "timeout = 2\n");
    assert_has(project.agent_writes("a.txt", "mine\n").for_person(), "own timed out after");
    assert_eq!(project.read("a.txt"), "mine\n");
    project.assert_ended("../home/grandchild");
}

#[test]
fn the_hooks_own_limits_cap_a_tools() {
    let project = with_more_config(with_tool("sleep 600"), "timeout = 900\n");
    let event = project.event("PostToolUse", project.write_as_agent("a.txt", "mine\n"));
    let answer = project.hook_with(&["--deadline", "2"], event.to_string().as_bytes());
    assert!(!answer.for_person().is_empty());

    let project = with_more_config(with_tool("sleep 600"), "timeout = 900\n[edit]\ntimeout = 1\n");
    assert_has(project.agent_writes("a.txt", "mine\n").for_person(), "timed out");
}

#[test]
fn a_child_that_keeps_the_tools_pipe_holds_nothing_up() {
    let project = with_tool("sleep 600 & echo $! >~/child; tr a-z A-Z");
    project.agent_writes("a.txt", "mine\n");
    assert_eq!(project.read("a.txt"), "MINE\n");
    project.assert_ended("../home/child");
}

#[test]
fn a_tool_or_gate_that_reads_stdin_gets_nothing() {
    let config = "[lang.text]\nextensions = [\"txt\"]\nfix = [\"own\"]\n[tool.own]\n\
        command = \"./tool {file}\"\n[gate.tests]\nrun = '! read line'\n";
    let project = Sandbox::new().with_config(config);
    project.script("tool", "read line || echo done >\"$1\"");
    project.write("a.txt", "mine\n");
    assert_eq!(project.shell("yes | editgate fix && yes | editgate check").code, 0);
    assert_eq!(project.read("a.txt"), "done\n");
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_bounded_whatever_is_printed() {
    let flood = "yes 'a.txt:1:1: flood' | head -c 150000000";
    let peak = "grep -e VmHWM -e RssFile /proc/$PPID/status >>~/peaks";
    // A busy machine takes longer than the default timeout to read the flood.
    let more =
        format!("[edit]\ntimeout = \"4m\"\n[gate.tests]\nrun = \"{flood}; {peak}; false\"\n");
    let project =
        with_more_config(with_tool(&format!("{flood} >&2; {flood}; {peak}; exit 1")), &more);
    project.agent_writes("a.txt", "mine\n");
    assert!(project.stop().reason().len() <= 10_000);
    let peaks = project.read("../home/peaks");
    let kilobytes: Vec<u32> = peaks.split_whitespace().flat_map(str::parse).collect();
    // The peak includes the mapped code of a debug build, whose share varies with the page cache.
    let data: Vec<_> = kilobytes.chunks(2).map(|sizes| sizes[0] - sizes[1]).collect();
    assert!(data.len() >= 2 && data.iter().all(|size| *size < 30_000), "{peaks}");
}

#[test]
fn a_save_while_the_formatter_runs_is_kept() {
    let project = with_tool("tr a-z A-Z; echo saved >>a.txt");
    project.agent_writes("a.txt", "mine\n").assert_silent();
    assert_eq!(project.read("a.txt"), "mine\nsaved\n");
}

#[test]
#[ignore = "needs real tools"]
fn sixteen_hooks_at_once_each_do_their_work() {
    let project = python();
    let shared = project.write_as_agent("shared.py", "x=1\n");
    std::thread::scope(|scope| {
        for number in 0..16 {
            let (project, shared) = (&project, shared.clone());
            scope.spawn(move || {
                let name = format!("f{number}.py");
                assert_eq!(project.agent_writes(&name, &format!("x={number}\n")).for_person(), "");
                assert_eq!(project.read(&name), format!("x = {number}\n"));
                assert_eq!(project.hook("PostToolUse", shared).for_person(), "");
            });
        }
    });
    assert_eq!(project.read("shared.py"), "x = 1\n");
}

#[test]
fn being_terminated_leaves_the_file_whole_and_nothing_behind() {
    for signal in ["TERM", "KILL"] {
        let config = "[lang.text]\nextensions = [\"txt\"]\nfix = [\"own\"]\n[tool.own]\ncommand = \"./tool {file}\"\n";
        let project = Sandbox::new().with_config(config);
        project.script(
            "tool",
            "test -e ~/tool && exit; echo half >\"$1\"; sleep 0.3; echo $$ >~/tool; sleep 600",
        );
        project.commit();
        let event = project.event("PostToolUse", project.write_as_agent("a.txt", "mine\n"));
        let mut hook = project.command(EDITGATE).arg("hook").stdin(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        assert!(eventually(|| project.shell("test -s ~/tool").code == 0));
        project.shell(&format!("kill -{signal} {}", hook.id()));
        hook.wait().unwrap();
        project.assert_ended("../home/tool");

        let next = finish(project.command(EDITGATE).arg("hook"), event.to_string().as_bytes());
        Answer::parse(&next.stdout).assert_silent();
        assert_eq!(project.read("a.txt"), "mine\n");
        assert_eq!(project.git(&["status", "--short"]), "?? a.txt");
    }
}

#[test]
#[ignore = "needs real tools"]
fn an_edit_starts_no_git() {
    let project = python();
    project.write("old.py", "a=1\nb=2\n");
    project.commit();
    project.script("../bin/git", "echo \"$@\" >>~/git");
    let bin = project.outside.join("bin");
    let project = project.with_path(&bin);
    project.agent_writes("notes.unknown", "text\n").assert_silent();
    project.agent_edits("old.py", "b=2", "b=3");
    assert_eq!(project.read("old.py"), "a=1\nb = 3\n");
    assert!(!project.home.join("git").exists());
}
