//! The log: what reaches it, how it is kept, and how `editgate log` shows it.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::stop::{RIGHT, WRONG, calculator};
use crate::support::{EDITGATE, Sandbox, assert_has, assert_lacks, eventually};

const FILE_LIMIT: usize = 4 << 20;

fn entries(project: &Sandbox, more: &[&str]) -> Vec<Value> {
    let ran = project.run(&[&["log", "--format", "json"], more].concat());
    assert_eq!((ran.code, &*ran.stderr), (0, ""));
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn subjects(project: &Sandbox) -> Vec<String> {
    entries(project, &[]).iter().map(|entry| entry["subject"].as_str().unwrap().into()).collect()
}

/// Reports a command without running it.
fn report(project: &Sandbox, event: &str, command: &str) {
    let input = json!({ "command": command });
    project.hook(event, json!({ "tool_name": "Bash", "tool_input": input, "duration_ms": 1500 }));
}

fn ran(project: &Sandbox, command: &str) {
    report(project, "PostToolUse", command);
}

fn file(project: &Sandbox, name: &str) -> PathBuf {
    project.state.join("log").join(name)
}

fn append(project: &Sandbox, text: &str) {
    let log = std::fs::File::options().append(true).open(file(project, "log.jsonl"));
    log.unwrap().write_all(text.as_bytes()).unwrap();
}

/// Makes the next entry the one that fills the file.
fn fill(project: &Sandbox) {
    append(project, &format!("{}\n", " ".repeat(FILE_LIMIT)));
}

#[test]
#[ignore = "needs real tools"]
fn each_command_verdict_tool_gate_and_stop_is_logged_with_its_duration() {
    let project = calculator("");
    project.write("ruff.toml", "");
    project.prompt();
    project.agent_runs("echo hello");
    report(&project, "PostToolUseFailure", "false");
    crate::weakening::before_write(&project, "ruff.toml", "lint.ignore = [\"F\"]");
    project.agent_writes("calc.py", &WRONG.replace("a - b", "a-b"));
    assert!(project.stop().blocks());
    project.agent_writes("calc.py", RIGHT);
    project.stop_again();

    let all = entries(&project, &[]);
    let row = |entry: &Value| {
        ["kind", "name", "outcome", "subject"].map(|key| entry[key].as_str().unwrap()).join(" | ")
    };
    let mut rows = all.iter().map(row);
    for expected in [
        "shell | claude | ran | echo hello",
        "shell | claude | ran | false",
        "guard | weakening | ask | ruff.toml",
        "tool | ruff-format | fixed | calc.py",
        "gate | tests | failed | pytest -q",
        "stop | claude | block | gate \"tests\" fails",
        "gate | tests | passed | pytest -q",
        "stop | claude | pass | ",
    ] {
        assert!(rows.any(|row| row == expected), "no {expected:?} in order in {all:#?}");
    }
    for entry in &all {
        assert!(entry["ms"].is_u64() && entry["version"] == 1, "{entry}");
        assert_eq!(entry["root"], json!(project.root));
        humantime::parse_rfc3339(entry["time"].as_str().unwrap()).unwrap();
    }
    assert_eq!(all[1]["ms"], 1500);
}

#[test]
fn a_command_that_the_client_does_not_time_is_timed_from_its_announcement() {
    let project = Sandbox::new();
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } });
    project.hook("PreToolUse", call.clone());
    std::thread::sleep(std::time::Duration::from_millis(50));
    project.hook("PostToolUse", call);
    assert!(entries(&project, &[])[0]["ms"].as_u64() >= Some(50));
}

#[test]
#[ignore = "needs real tools"]
fn runs_from_the_command_line_and_on_many_files_are_logged_too() {
    let project = calculator("");
    project.write("more.py", RIGHT);
    project.run(&["check", "--all"]);
    let names: Vec<_> = entries(&project, &[]).iter().map(|entry| entry["name"].clone()).collect();
    for name in ["ruff-check", "ruff-format", "tests"] {
        assert!(names.contains(&json!(name)), "{names:?}");
    }
}

#[test]
fn a_row_is_one_line_of_plain_text_without_secrets() {
    let project = Sandbox::new();
    project.write(".env", "API_KEY=Zq81Zq81Zq81\n");
    ran(&project, "call Zq81Zq81Zq81 \x1b[2J\nls");
    let shown = project.run(&["log"]).stdout;
    assert_eq!(
        shown.split_once("Z  ").unwrap().1,
        "shell   claude        ran          1.5s  call [masked] \\u{1b}[2J\\nls\n"
    );
    assert_lacks(&std::fs::read_to_string(file(&project, "log.jsonl")).unwrap(), "Zq81");

    ran(&project, &"é".repeat(50_000));
    assert_eq!(subjects(&project)[1], format!("{}…", "é".repeat(2000)));
}

#[test]
fn it_shows_this_repository_with_its_work_trees_unless_asked_for_all() {
    let project = Sandbox::new();
    let other = Sandbox::new().with_env("EDITGATE_STATE_DIR", &project.state);
    ran(&other, "echo other");
    assert_has(&project.run(&["log"]).stdout, "Nothing has been logged for this repository");
    assert_eq!(entries(&project, &[]).len(), 0);

    let mut project = project;
    project.commit();
    project.git(&["worktree", "add", "-q", "../linked"]);
    project.cwd = project.outside.join("linked");
    ran(&project, "echo linked");
    project.cwd = project.root.clone();
    assert_eq!(subjects(&project), ["echo linked"]);
    let all = project.run(&["log", "--all"]).stdout;
    assert_has(&all, &format!("{}: echo other", other.root.display()));
}

#[test]
fn it_is_rotated_private_and_bounded() {
    let project = Sandbox::new();
    for number in 1..=5 {
        ran(&project, &format!("echo {number}"));
        fill(&project);
        ran(&project, "true");
    }
    ran(&project, "echo 6");
    let kept = ["echo 3", "true", "echo 4", "true", "echo 5", "true", "echo 6"];
    assert_eq!(subjects(&project), kept);
    assert!(!file(&project, "log.4.jsonl").exists());
    #[cfg(unix)]
    for (name, mode) in [("", 0o700), ("log.jsonl", 0o600), ("log.3.jsonl", 0o600)] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(file(&project, name).metadata().unwrap().mode() & 0o777, mode);
    }
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[test]
fn hooks_that_write_at_once_across_a_rotation_lose_nothing() {
    let project = &Sandbox::new();
    ran(project, "true");
    fill(project);
    let commands: Vec<_> = (10..26).map(|n| format!("echo {n} {}", "x".repeat(1900))).collect();
    std::thread::scope(|scope| {
        for command in &commands {
            scope.spawn(move || ran(project, command));
        }
    });
    let mut logged = subjects(project).split_off(1);
    logged.sort();
    assert_eq!(logged, commands);
}

#[test]
fn a_torn_or_newer_entry_costs_only_itself_and_a_log_that_cannot_be_written_only_the_log() {
    let project = Sandbox::new();
    ran(&project, "echo 1");
    append(&project, "{\"version\":2}\n{\"version\":1,\"time\":\"20");
    ran(&project, "echo 2");
    assert_eq!(subjects(&project), ["echo 1", "echo 2"]);

    std::fs::remove_file(file(&project, "log.jsonl")).unwrap();
    std::fs::create_dir(file(&project, "log.jsonl")).unwrap();
    project.agent_runs("echo 3").assert_silent();
    let refused = project.run(&["log"]);
    assert_eq!(refused.code, 2);
    assert_has(&refused.stderr, "cannot be read");
}

#[test]
fn follow_prints_each_entry_once_across_a_rotation_and_ends_with_its_reader() {
    let project = Sandbox::new();
    ran(&project, "echo 1");
    let mut command = project.command(EDITGATE);
    let mut follower = command.args(["log", "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut expect = |end: &str| assert_has(&lines.next().unwrap().unwrap(), end);
    expect("echo 1");
    fill(&project);
    ran(&project, "echo 2");
    ran(&project, "echo 3");
    expect("echo 2");
    expect("echo 3");
    drop(lines);
    ran(&project, "echo 4");
    assert!(eventually(|| follower.try_wait().unwrap().is_some()));
    assert!(follower.wait().unwrap().success());
}

#[test]
fn stats_give_time_per_tool_blocks_and_the_slowest_gate() {
    let project = Sandbox::new();
    ran(&project, "ls");
    for (kind, name, outcome, ms) in [
        ("tool", "ruff-format", "fixed", 10),
        ("tool", "eslint", "clean", 100),
        ("tool", "eslint", "findings", 900),
        ("tool", "eslint", "clean", 200),
        ("gate", "unit", "passed", 3000),
        ("gate", "unit", "failed", 3000),
        ("gate", "unit", "remembered", 1),
        ("gate", "e2e", "passed", 5000),
        ("guard", "secrets", "deny", 1),
        ("stop", "claude", "block", 1),
        ("stop", "claude", "pass", 1),
    ] {
        let entry = json!({
            "version": 1, "time": "2026-01-01T00:00:00.000Z", "kind": kind, "root": project.root,
            "name": name, "subject": "", "outcome": outcome, "ms": ms,
        });
        append(&project, &format!("{entry}\n"));
    }
    assert_has(
        &project.run(&["log", "--stats"]).stdout,
        "Tool           Runs      Total   Median  Longest
eslint            3       1.2s    200ms    900ms
ruff-format       1       10ms     10ms     10ms

Gate           Runs      Total   Median  Longest
unit              2         6s       3s       3s
e2e               1         5s       5s       5s

Slowest gate: e2e (5s)
Fixed: 1 tool run changed a file
Caught: 1 tool run had findings, and 1 gate run failed
Blocks: 1 of 2 stops
Guards: 1 denied, 0 asked
Shell commands: 1
Since ",
    );
    let stats = project.run(&["log", "--stats", "--format", "json"]).stdout;
    let stats: Value = serde_json::from_str(&stats).unwrap();
    let eslint =
        json!({ "name": "eslint", "runs": 3, "total_ms": 1200, "median_ms": 200, "max_ms": 900 });
    assert_eq!(stats["tools"][0], eslint);
    assert_eq!((&stats["slowest_gate"], &stats["blocks"]), (&json!("e2e"), &json!(1)));
    assert_eq!(project.run(&["log", "--stats", "--follow"]).code, 2);
}

/// In each, `§` stands for the credential.
const WITH_CREDENTIALS: &str = r#"
API_KEY=§ make
export DB_PASSWORD="two § words"; make
env PGPASSWORD='§' psql
docker run -e "SECRET=a §" image
$env:API_TOKEN = "§"
$password='§'
setx API_KEY §
aws configure set aws_secret_access_key §
npm config set //registry.example/:_authToken=§
tool --password=§ --verbose
tool --token § run
tool --client-secret '§'
java -Dspring.datasource.password=§ -jar a.jar
curl -u app:§ https://example.com
curl -sSu 'app:§' https://example.com
curl --user=§: https://example.com
curl -b 'session=§' https://example.com
mysql -uroot -p§ shop
mysql -p'§' shop
sshpass -p § ssh host
docker login -u app -p § registry.example
redis-cli -a § ping
echo § | docker login --password-stdin
printf '%s' "§" | sudo -S true
gh secret set DEPLOY --body §
psql postgres://app:§@db/shop
psql "postgres://app:a@§@db/shop"
psql postgres://app:a/§@db/shop
redis-cli -u redis://:§@cache
DB='app:§@tcp(db:3306)/shop' make
git clone https://§@example.com/a.git
curl 'https://example.com/?page=2&access_token=§&x=1'
sqlcmd "Server=db;User Id=app;Password=§;"
curl -H "Authorization: Bearer §" example.com
curl -H 'authorization:Basic §' example.com
curl -H 'X-Api-Key: §' example.com
http example.com X-Api-Key:§
curl -H "Cookie: theme=dark; session=§" example.com
curl -d '{"user":"app","password":"§"}' example.com
curl -d "{\"apiKey\": \"a §\"}" example.com
python -c "connect(password='§')"
psql -c "ALTER USER app PASSWORD '§'"
echo "password: §" > settings.yml
deploy ghp_§4Xq9Lm2Vb7Kd8Rt5Yw3
deploy eyJhbGciOiJIUzI1NiJ9.§.c2ln
curl https://hooks.slack.com/services/T0/B0/§
printf -- '-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----'"#;

const WITHOUT_CREDENTIALS: &str = r#"pytest tests/test_auth.py::test_token -k password
git commit -m "token: renew it before it ends"
grep -rn "password" src/auth.py:12 && grep token= -r src
sort --key=2 names && mkdir -p out && cp -p a b
docker run -u 1000:1000 -p 5432:5432 -v $PWD:/app mysql:8
npm run token:refresh
API_KEY=$API_KEY TOKEN="${TOKEN}" SECRET=$(pass show a) USE_AUTH=true make
curl -H "Authorization: Bearer $TOKEN" http://localhost:3000/@scope/name
git clone ssh://git@example.com/a.git && git log --author=jane
tool --token-file token.txt --no-password run --private-key ~/.ssh/work
mysql -u root -p shop
python -c "print(sorted(a, key=len), token == other)""#;

#[test]
fn credentials_in_a_command_are_masked_and_ordinary_commands_are_not() {
    let project = Sandbox::new().with_config("");
    let typed: Vec<_> = WITH_CREDENTIALS.trim().lines().collect();
    typed.iter().for_each(|line| ran(&project, &line.replace('§', "opensesame")));
    WITHOUT_CREDENTIALS.lines().for_each(|line| ran(&project, line));
    // The cut falls between the password and the `@` that shows it to be one.
    ran(&project, &format!("{} postgres://app:opensesame-{}@db", "x".repeat(1970), "y".repeat(40)));

    let stored = std::fs::read_to_string(file(&project, "log.jsonl")).unwrap();
    let leaks: Vec<_> = stored.lines().filter(|line| line.contains("opensesame")).collect();
    assert_eq!(leaks, [""; 0]);
    let logged = subjects(&project);
    let lost = WITHOUT_CREDENTIALS.lines().filter(|line| !logged.iter().any(|it| it == line));
    assert_eq!(lost.collect::<Vec<_>>(), [""; 0], "{logged:#?}");
}

#[test]
fn credentials_that_an_earlier_release_logged_are_not_shown() {
    let project = Sandbox::new().with_config("");
    ran(&project, "make");
    let entry = std::fs::read_to_string(file(&project, "log.jsonl")).unwrap();
    append(&project, &entry.replace("\"make\"", "\"TOKEN=abc psql postgres://app:pw@db/x\""));
    assert_eq!(subjects(&project), ["make", "TOKEN=[masked] psql postgres://app:[masked]@db/x"]);
}
