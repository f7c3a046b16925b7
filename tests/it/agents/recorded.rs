//! Each client's recorded events through the built binary, and the exact shape of the replies.

use serde_json::{Value, json};

use crate::edit::RUFF;
use crate::support::{EDITGATE, Sandbox, assert_has, finish, repository};

const NESTED: &[&str] =
    &["/hookSpecificOutput/hookEventName", "/hookSpecificOutput/additionalContext"];
const BLOCK: &[&str] = &["/decision", "/reason"];
const APP: &str = "def add(a, b):\n    return a+b\n";

fn project(more_config: &str) -> Sandbox {
    let gate = "[gate.tests]\nrun = \"! grep -r 'x = 1' src\"\n";
    let project = Sandbox::new().with_python().with_config(&format!("{RUFF}{gate}{more_config}"));
    project.write("src/app.py", APP.replace("a+b", "a + b"));
    project.commit();
    project
}

/// The objects that the hook prints for a recorded event, after `changes` to that event's text.
fn send(project: &Sandbox, name: &str, arguments: &[&str], changes: &[(&str, &str)]) -> Vec<Value> {
    let text = std::fs::read_to_string(repository(&format!("fixtures/payloads/{name}.json")));
    let text = changes.iter().fold(text.unwrap(), |text, (old, new)| text.replace(old, new));
    let root = json!(project.root).to_string();
    let text = text.replace("\"/project", &root[..root.len() - 1]);
    let text = text.replace("File: /project", &format!("File: {}", &root[1..root.len() - 1]));
    let ran = finish(project.command(EDITGATE).arg("hook").args(arguments), text.as_bytes());
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{name}");
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn replay(project: &Sandbox, name: &str) -> Vec<Value> {
    send(project, name, &[], &[])
}

/// Asserts that there is one reply, with just these fields, and returns the text of the last.
#[track_caller]
fn text_of<'a>(replies: &'a [Value], fields: &[&str]) -> &'a str {
    fn pointers(value: &Value, at: &str) -> Vec<String> {
        let Some(members) = value.as_object() else { return vec![at.to_owned()] };
        members.iter().flat_map(|(key, value)| pointers(value, &format!("{at}/{key}"))).collect()
    }
    let found: Vec<_> = replies.iter().map(|reply| pointers(reply, "")).collect();
    assert_eq!(found, [fields], "{replies:#?}");
    replies[0].pointer(fields[fields.len() - 1]).unwrap().as_str().unwrap()
}

#[track_caller]
fn assert_no_objection(project: &Sandbox, event: &str) {
    let needs_json = event.starts_with("cursor");
    assert_eq!(replay(project, event), Vec::from_iter(needs_json.then(|| json!({}))), "{event}");
}

struct Format {
    /// The names of its events: a new `src/new.py`, the end of the turn, and that after a block.
    events: [&'static str; 3],
    note: &'static [&'static str],
    block: &'static [&'static str],
}

const FORMATS: [Format; 8] = [
    Format {
        events: ["claude/PostToolUse-Write", "claude/Stop", "claude/Stop-after-block"],
        note: NESTED,
        block: BLOCK,
    },
    Format {
        events: ["codex/PostToolUse-apply_patch", "codex/Stop", "codex/Stop-after-block"],
        note: NESTED,
        block: BLOCK,
    },
    Format {
        events: [
            "gemini/AfterTool-write_file",
            "gemini/AfterAgent",
            "gemini/AfterAgent-after-block",
        ],
        note: NESTED,
        block: BLOCK,
    },
    Format {
        events: [
            "copilot/postToolUse-create",
            "copilot/agentStop",
            "copilot/agentStop-after-block",
        ],
        note: &["/additionalContext"],
        block: BLOCK,
    },
    Format {
        events: [
            "copilot/claude-settings-PostToolUse-Write",
            "copilot/claude-settings-Stop",
            "copilot/claude-settings-Stop-after-block",
        ],
        note: &["/additionalContext"],
        block: BLOCK,
    },
    Format {
        events: ["cursor/postToolUse-Write", "cursor/stop", "cursor/stop-after-block"],
        note: &["/additional_context"],
        block: &["/followup_message"],
    },
    Format {
        events: ["vscode/PostToolUse-create_file", "vscode/Stop", "vscode/Stop-after-block"],
        note: NESTED,
        block: &[
            "/hookSpecificOutput/hookEventName",
            "/hookSpecificOutput/decision",
            "/hookSpecificOutput/reason",
        ],
    },
    Format {
        events: [
            "opencode/after-write",
            "opencode/session.idle",
            "opencode/session.idle-after-block",
        ],
        note: &["/context"],
        block: &["/block"],
    },
];

#[test]
#[ignore = "needs real tools"]
fn each_client_hears_findings_and_blocks_in_its_own_format_up_to_the_limit() {
    for Format { events: [write, stop, stop_again], note, block } in FORMATS {
        let project = project("[stop]\nmax-blocks = 2\n");
        project.write("src/new.py", "x  =  1\nprint(unknown)\n");
        assert_has(text_of(&replay(&project, write), note), "src/new.py:2:7 F821");
        assert_eq!(project.read("src/new.py"), "x = 1\nprint(unknown)\n", "{write}");

        for event in [stop, stop_again] {
            assert_has(text_of(&replay(&project, event), block), "gate \"tests\" fails");
        }
        let last = replay(&project, stop_again);
        assert!(last.iter().all(|reply| reply.pointer(block[0]).is_none()), "{last:?}");
        // At Stop, Cursor has no reply but the one that keeps the agent working.
        if !stop.starts_with("cursor") {
            assert_has(&json!(last).to_string(), "the checks still fail");
        }
    }
}

#[test]
#[ignore = "needs real tools"]
fn an_edit_by_replacement_is_formatted_for_each_client() {
    for event in [
        "claude/PostToolUse-Edit",
        "gemini/AfterTool-replace",
        "copilot/postToolUse-edit",
        "copilot/claude-settings-PostToolUse-Edit",
        "cursor/afterFileEdit",
        "vscode/PostToolUse-replace_string_in_file",
        "vscode/PostToolUse-multi_replace_string_in_file",
        "vscode/PostToolUse-apply_patch",
    ] {
        let project = project("");
        project.write("src/app.py", APP.replace("a+b", "a-b"));
        replay(&project, event);
        assert_eq!(project.read("src/app.py"), APP.replace("a+b", "a - b"), "{event}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_codex_patch_formats_each_of_its_files_from_the_folder_it_ran_in() {
    let project = project("");
    project.write("src/app.py", APP.replace("a+b", "a-b"));
    project.write("src/moved.py", "c=1\n");
    send(&project, "codex/PostToolUse-apply_patch-multi", &[], &[("\\n+c\\n", "\\n+c=1\\n")]);
    assert_eq!(project.read("src/app.py"), APP.replace("a+b", "a - b"));
    assert_eq!(project.read("src/moved.py"), "c = 1\n");

    project.write("src/viash.py", "x=1\n");
    replay(&project, "codex/PostToolUse-apply_patch-via-shell");
    assert_eq!(project.read("src/viash.py"), "x = 1\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_failed_edit_and_events_of_no_use_get_silence() {
    let project = project("");
    project.write("nope.py", "x=1\n");
    for event in [
        "gemini/AfterTool-replace-failed",
        "gemini/AfterTool-read_file",
        "gemini/SessionEnd",
        "claude/PostToolBatch-failed-denied-relative",
        "claude/SubagentStart",
        "codex/SessionEnd",
    ] {
        assert_eq!(replay(&project, event), [json!(null); 0], "{event}");
    }
    assert_eq!(project.read("nope.py"), "x=1\n");
}

#[test]
#[ignore = "needs real tools"]
fn a_turn_that_is_not_over_is_not_judged() {
    for (client, event, is_judged) in [
        (0, "claude/Stop-plan-mode", false),
        (0, "claude/Stop-background-agent", false),
        (0, "claude/Stop-background-task", true),
        (5, "cursor/stop-aborted", false),
    ] {
        let project = project("");
        project.write("src/new.py", "x = 1\n");
        replay(&project, FORMATS[client].events[0]);
        assert_eq!(!replay(&project, event).is_empty(), is_judged, "{event}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn each_client_gets_the_context_at_the_start() {
    for (event, fields) in [
        ("claude/SessionStart", NESTED),
        ("codex/SessionStart", NESTED),
        ("gemini/SessionStart", NESTED),
        ("copilot/sessionStart", &["/additionalContext"]),
        ("vscode/SessionStart", NESTED),
        ("opencode/session.start", &["/context"]),
        ("cursor/sessionStart", &["/additional_context"]),
    ] {
        assert_has(text_of(&replay(&project(""), event), fields), "Branch: main");
    }
}

#[test]
#[ignore = "needs real tools"]
fn each_client_hears_a_denial_in_its_own_format_and_a_question_only_if_it_can_ask() {
    const CLAUDE: &[&str] = &[
        "/hookSpecificOutput/hookEventName",
        "/hookSpecificOutput/permissionDecision",
        "/hookSpecificOutput/permissionDecisionReason",
    ];
    const COPILOT: &[&str] = &["/permissionDecision", "/permissionDecisionReason"];
    const CURSOR: &[&str] = &["/permission", "/user_message", "/agent_message"];
    let project = project("[[guard.ban]]\ncommand = \"pip install\"\nmessage = \"Use uv.\"\n");
    for (event, fields, decision, question) in [
        ("claude/PreToolUse-Bash", CLAUDE, CLAUDE[1], "ask"),
        ("codex/PreToolUse-Bash", CLAUDE, CLAUDE[1], "deny"),
        ("gemini/BeforeTool-run_shell_command", BLOCK, BLOCK[0], "deny"),
        ("copilot/preToolUse-bash", COPILOT, COPILOT[0], "ask"),
        ("cursor/beforeShellExecution", CURSOR, CURSOR[0], "ask"),
        ("vscode/PreToolUse-run_in_terminal", CLAUDE, CLAUDE[1], "ask"),
    ] {
        assert_no_objection(&project, event);
        for (command, verdict, why) in [
            ("pip install x", "deny", "Use uv."),
            ("git push --no-verify", question, "--no-verify"),
        ] {
            let replies = send(&project, event, &[], &[("echo hello", command)]);
            assert_has(text_of(&replies, fields), why);
            assert_eq!(replies[0].pointer(decision).unwrap(), verdict, "{event}");
        }
    }
}

#[test]
#[ignore = "needs real tools"]
fn each_clients_file_tools_are_kept_from_secrets() {
    let project = project("");
    project.write(".env", "KEY=value\n");
    for event in [
        "claude/PreToolUse-Read",
        "claude/PreToolUse-Edit",
        "codex/PreToolUse-apply_patch-multi",
        "gemini/BeforeTool-read_file",
        "gemini/BeforeTool-replace",
        "copilot/preToolUse-edit",
        "copilot/claude-settings-PreToolUse-Write",
        "cursor/beforeReadFile",
        "cursor/preToolUse-Write",
        "vscode/PreToolUse-read_file",
        "opencode/before-read",
    ] {
        assert_no_objection(&project, event);
        let replies = send(&project, event, &[], &[("src/app.py", ".env"), ("src/new.py", ".env")]);
        assert_has(&json!(replies).to_string(), "\"deny\"");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_client_that_runs_claudes_settings_too_works_through_its_own() {
    for (agent, event) in [
        ("copilot", "copilot/claude-settings-PostToolUse-Write"),
        ("cursor", "cursor/postToolUse-Write"),
        ("copilot", "vscode/PostToolUse-create_file"),
    ] {
        let project = project("");
        let formats_through = |wiring: &str| {
            project.write("src/new.py", "x  =  1\n");
            send(&project, event, &["--agent", wiring], &[]);
            project.read("src/new.py") == "x = 1\n"
        };
        project.run(&["init", "--agent", "claude"]);
        assert!(formats_through("claude"), "{agent}");
        project.run(&["init", "--agent", agent]);
        assert!(!formats_through("claude") && formats_through(agent), "{agent}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn user_wide_wiring_does_not_stand_aside_for_codex_hooks_that_await_approval() {
    let project = project("");
    project.run(&["init", "--agent", "codex"]);
    project.run(&["trust"]);
    let hook = format!("{}:post_tool_use:0:0", project.path(".codex/hooks.json").display());
    let approved = format!("[hooks.state.{}]\ntrusted_hash = \"sha256:0\"\n", json!(hook));
    for (approvals, text) in [(approved.as_str(), "x  =  1\n"), ("", "x = 1\n")] {
        project.write("../home/.codex/config.toml", approvals);
        project.write("src/new.py", "x  =  1\n");
        send(
            &project,
            "codex/PostToolUse-apply_patch",
            &["--agent", "codex", "--scope", "user"],
            &[],
        );
        assert_eq!(project.read("src/new.py"), text);
    }
}

#[test]
#[ignore = "needs real tools"]
fn claude_started_from_another_clients_shell_is_still_claude() {
    let project = project("").with_env("COPILOT_CLI", "1").with_env("GEMINI_PROJECT_DIR", "/");
    project.run(&["init", "--agent", "claude", "--agent", "copilot"]);
    project.write("src/new.py", "x  =  1\n");
    let replies = send(&project, "claude/PostToolUse-Write", &["--agent", "claude"], &[]);
    assert_has(text_of(&replies, NESTED), "x = 1");
}

#[test]
#[ignore = "needs real tools"]
fn gemini_is_told_how_it_changes_a_quoted_line() {
    let project = project("");
    project.write("src/new.py", "x  =  1<2\n");
    let replies = replay(&project, "gemini/AfterTool-write_file");
    assert_has(text_of(&replies, NESTED), "x = 1 < 2\n");
    assert_has(text_of(&replies, NESTED), "In this note, &lt; and &gt; stand for");
}

#[test]
#[ignore = "needs real tools"]
fn only_a_notification_that_the_agent_waits_gets_the_persons_attention() {
    let project = project("");
    let event = "claude/Notification-idle_prompt";
    assert_has(text_of(&replay(&project, event), &["/terminalSequence"]), "waiting");
    assert_eq!(send(&project, event, &[], &[("idle_prompt", "auth_success")]), [json!(null); 0]);
}
