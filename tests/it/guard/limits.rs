//! Commands that are too large, too deep or simply broken.

use super::commands::{ask_about, table};
use super::{assert_stopped, bash, project, verdict};
use crate::support::assert_lacks;

#[test]
fn past_a_limit_only_a_guarded_name_gets_a_question() {
    let sandbox = project();
    type Shape = fn(&str) -> String;
    let shapes: [(&str, Shape); 7] = [
        ("size limit", |it| format!("echo {}; {it}", "word ".repeat(14_000))),
        ("size limit", |it| format!("cat <<E\n{}E\n{it}", "line\n".repeat(220_000))),
        ("nesting limit", |it| format!("{}{it}{}", "echo $(".repeat(17), ")".repeat(17))),
        ("nesting limit", |it| format!("{}{it}{}", "( ".repeat(10_000), " )".repeat(10_000))),
        ("nesting limit", |it| format!("{}{it}", "sudo ".repeat(40))),
        ("too many commands", |it| format!("f() {{ f; f; f; f; }}; f; {it}")),
        ("too many commands", |it| format!("a=aa; {}{it}", "a=$a$a; ".repeat(40))),
    ];
    let guarded = ["cat .env", "rm -rf ~", "pip3 install x", "git push --no-verify"];
    for ((cause, shape), guarded) in shapes.into_iter().zip(guarded.into_iter().cycle()) {
        bash(&sandbox, &shape("ls src")).assert_silent();
        assert_stopped(&bash(&sandbox, &shape(guarded)), "ask", cause);
    }
}

#[test]
fn within_the_limits_a_command_is_followed() {
    let sandbox = project();
    for command in [
        format!("echo {}; cat .env", "word ".repeat(13_000)),
        format!("cat > big.txt <<'E'\n{}E\ncat .env", "line\n".repeat(200_000)),
        format!("{}cat .env{}", "echo $(".repeat(16), ")".repeat(16)),
        "\u{feff}cd backend\r\ncat .env\r\n".to_owned(),
    ] {
        assert_stopped(&bash(&sandbox, &command), "deny", "holds secrets");
    }
}

/// A panic would be an answer of another shape, a stack overflow another exit code, and a blow-up
/// a question that says so.
#[test]
fn spliced_commands_get_silence_or_a_verdict() {
    let sandbox = project();
    let rows = [table("stopped.txt"), table("everyday.txt")].concat();
    let marks =
        ["\"", "'", "$(", ")", "`", "{", ",", "}", "\\", "\n", "<<", "*", "é", "\0", "-", ":"];
    let mut random = fastrand::Rng::with_seed(6);
    let mut verdicts = 0;
    for _ in 0..600 {
        let mut text: Vec<char> = rows[random.usize(..rows.len())].1.chars().collect();
        for _ in 0..random.usize(1..4) {
            let other: Vec<&str> = rows[random.usize(..rows.len())].1.split(' ').collect();
            let word = format!(" {} ", other[random.usize(..other.len())]);
            let mark = marks[random.usize(..marks.len())];
            let added = [word, mark.to_owned(), mark.repeat(200), String::new()];
            let at = random.usize(..=text.len());
            let end = text.len().min(at + random.usize(..3));
            text.splice(at..end, added[random.usize(..added.len())].chars());
        }
        let command = String::from_iter(text);
        let answer = ask_about(&sandbox, &command);
        let (decision, reason) = verdict(&answer);
        assert!(
            answer.0.is_null() || ["deny", "ask"].contains(&decision),
            "{command:?}: {answer:?}"
        );
        assert_lacks(reason, "took too long");
        assert_lacks(reason, "\0");
        verdicts += usize::from(!decision.is_empty());
    }
    assert!(verdicts > 50);
}
