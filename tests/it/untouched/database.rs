//! A suite on a real PostgreSQL, whose rows are the same after each way that editgate runs it.

use std::process::{Child, Stdio};

use super::*;
use crate::support::toolbox;

const FIXTURE: &str = r#"import subprocess
import pytest

def sql(text):
    subprocess.run(["psql", "-qc", text], check=True)

@pytest.fixture(autouse=True)
def order():
    sql("insert into orders values (99)")
    yield
    sql("delete from orders {}")
"#;
const TEST: &str = "import os, time\n\ndef test_total():\n    time.sleep(600 * os.path.exists('hangs'))\n    assert 2 + 3 == 5\n";

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = std::process::Command::new("kill")
            .args(["-s", "INT", &self.0.id().to_string()])
            .status();
        let _ = self.0.wait();
    }
}

fn with_server(project: Sandbox) -> (Sandbox, Server) {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let data = project.outside.join("data");
    let project = (project.with_path(&toolbox("postgresql").join("bin")).with_env("PGDATA", data))
        .with_env("PGHOST", "127.0.0.1")
        .with_env("PGPORT", port.to_string())
        .with_env("PGUSER", "postgres");
    // PostgreSQL refuses to run as root.
    let is_root = run(&project, "id -u").trim() == "0";
    let as_user = if is_root { "unshare --map-user=65534 --map-group=65534" } else { "" };
    run(&project, &format!("{as_user} initdb --no-sync -U postgres -A trust"));
    let line = format!("exec {as_user} postgres -F -h 127.0.0.1 -k ''");
    let server =
        Server(project.command("sh").args(["-c", &line]).stderr(Stdio::null()).spawn().unwrap());
    assert!(eventually(|| project.shell("pg_isready").code == 0));
    run(
        &project,
        "psql -c 'create table orders (n int unique); insert into orders values (1), (2), (3)'",
    );
    (project, server)
}

#[test]
#[ignore = "needs real tools"]
fn the_rows_are_the_same_after_a_red_stop_a_timeout_and_a_push() {
    let (project, _server) = with_server(Sandbox::new().with_python());
    let assert_rows = |after: &str| {
        assert_eq!(
            run(&project, "psql -Atc 'select n from orders order by n'"),
            "1\n2\n3\n",
            "{after}"
        );
    };
    // The turn starts from a fixture that empties the table, and the agent mends it.
    project.write(
        "formatters.toml",
        "detect = false\n[gate.tests]\nrun = 'pytest -q'\ntimeout = 15\n",
    );
    project.write("conftest.py", FIXTURE.replace("{}", ""));
    project.write("test_total.py", TEST);
    project.commit();
    project.prompt();
    project.agent_writes("conftest.py", &FIXTURE.replace("{}", "where n = 99"));
    project.agent_edits("test_total.py", "== 5", "== 6");
    assert_has(project.stop().reason(), "== 6");
    assert_rows("a red Stop");

    project.prompt();
    project.agent_edits("test_total.py", "== 6", "== 5");
    project.commit();
    project.write("hangs", "");
    assert_has(&project.run(&["check"]).stdout, "timed out");
    assert_rows("a timeout");

    assert_has(&run(&project, "editgate pre-push"), "1 gate passed");
    assert_rows("a push from a separate checkout");
}
