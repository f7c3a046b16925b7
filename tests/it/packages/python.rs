//! The wheel.

use super::release::release;
use super::team::{CLIENTS, author, clone_of, machine, sh, wire, works_from};
use crate::agents::real::does_the_main_job;
use crate::support::Sandbox;

#[test]
#[ignore = "needs real tools"]
fn heavy_the_wheel_installs_in_a_project_as_a_uv_tool_and_with_pipx() {
    let mut files = release().dist.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let wheel = &files.find(|it| it.to_str().unwrap().ends_with("_1_1_x86_64.whl")).unwrap();
    let offline = |machine: Sandbox| {
        machine.with_env("WHEEL", wheel).with_env("UV_OFFLINE", "1").with_env("PIP_NO_INDEX", "1")
    };

    let project = offline(author());
    sh(&project, "mkdir vendor && cp \"$WHEEL\" vendor && uv add --dev vendor/*.whl");
    wire(&project, "uv run editgate");
    for client in CLIENTS {
        let clone = offline(clone_of(&project));
        sh(&clone, "uv sync --locked");
        assert!(std::fs::read(clone.path(".venv/bin/editgate")).unwrap()[..2] != *b"#!");
        does_the_main_job(&clone, client);
    }

    for installer in ["uv tool", "pipx"] {
        let machine = offline(machine());
        sh(&machine, &format!("{installer} install \"$WHEEL\""));
        works_from(&machine.home.join(".local/bin"));
    }
}
