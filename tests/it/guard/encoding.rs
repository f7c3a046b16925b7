//! An edit of a file that is not UTF-8.

use serde_json::json;

use super::{assert_stopped, before};
use crate::support::{Answer, Sandbox, assert_has};

const LATIN_1: &[u8] = b"LIMIT = 1\nGREETING = 'Gr\xfc\xdfe'\n";

fn edit(sandbox: &Sandbox, old: &str, new: &str) -> Answer {
    let path = sandbox.path("texts.py");
    before(sandbox, "Edit", json!({ "file_path": path, "old_string": old, "new_string": new }))
}

#[test]
fn an_edit_is_refused_if_it_would_leave_replacement_characters() {
    let (sandbox, as_read) = (Sandbox::new(), String::from_utf8_lossy(LATIN_1));
    let write = |text: &str| {
        before(&sandbox, "Write", json!({ "file_path": sandbox.path("texts.py"), "content": text }))
    };
    sandbox.write("texts.py", LATIN_1);
    for answer in [edit(&sandbox, "= 1", "= 2"), edit(&sandbox, "= 1", "= 2"), write(&as_read)] {
        assert_stopped(&answer, "deny", "texts.py is not UTF-8 at line 2");
    }
    edit(&sandbox, "Gr\u{fffd}\u{fffd}e", "Grüße").assert_silent();
    write("LIMIT = 2\n").assert_silent();

    sandbox.write("texts.py", &*as_read);
    edit(&sandbox, "= 1", "= 2").assert_silent();
    write(&as_read).assert_silent();
}

#[test]
fn utf_16_is_refused_unless_the_client_keeps_it() {
    let sandbox = Sandbox::new();
    sandbox.write("texts.py", b"\xfe\xff\0x\0=\x001");
    assert_stopped(&edit(&sandbox, "1", "2"), "deny", "texts.py is UTF-16BE");
    sandbox.write("texts.py", b"\xff\xfex\0=\x001\0");
    edit(&sandbox, "1", "2").assert_silent();

    let patch = "*** Begin Patch\n*** Update File: texts.py\n*** Move to: new.py\n@@\n+y=2\n*** End Patch\n";
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "session", "turn_id": "1",
        "cwd": sandbox.root, "tool_name": "apply_patch", "tool_input": { "command": patch },
    });
    let answer = sandbox.hook_with(&["--agent", "codex"], event.to_string().as_bytes());
    assert_has(&answer.0.to_string(), "texts.py is UTF-16LE");
}
