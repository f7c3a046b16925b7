//! What `init` writes passes the project's own formatters.

use super::{AGENTS, SETTINGS, succeeds};
use crate::support::{Sandbox, assert_has, assert_lacks, toolbox};

#[track_caller]
fn assert_accepted(project: &Sandbox, formatter: &str) {
    project.commit();
    let init = format!(
        "init --gate true{}",
        AGENTS.map(|(agent, _)| format!(" --agent {agent}")).concat()
    );
    succeeds(project, &format!("{init} --dry-run"));
    assert!(!project.path(".opencode").exists());
    succeeds(project, &init);
    let checked = project.shell(formatter);
    assert_eq!(checked.code, 0, "{checked:?}");
    assert_lacks(&succeeds(project, &init), "Updated");
}

fn with_prettier() -> Sandbox {
    let project = Sandbox::new().with_node("node");
    project.write(".prettierrc", "useTabs: true\nsemi: false\n");
    project
}

#[test]
#[ignore = "needs real tools"]
fn prettier_accepts_it_and_uninstall_restores_the_persons_file() {
    let project = with_prettier();
    let theirs = "{\n\t\"permissions\": {\n\t\t\"deny\": [\"WebFetch\"]\n\t}\n}\n";
    project.write(SETTINGS, theirs);
    assert_accepted(&project, "node_modules/.bin/prettier --check .");
    succeeds(&project, "uninstall");
    assert_eq!(project.read(SETTINGS), theirs);
}

#[test]
#[ignore = "needs real tools"]
fn biome_accepts_it() {
    let project = Sandbox::new().with_node("node-tools");
    project.write("biome.json", "{}\n");
    assert_accepted(&project, "node_modules/.bin/biome check .claude .opencode .github");
}

#[test]
#[ignore = "needs real tools"]
fn eslint_accepts_it_where_a_plugin_has_it_read_toml() {
    let project = Sandbox::new().with_node("frameworks");
    project.write(
        "eslint.config.mjs",
        "import toml from 'eslint-plugin-toml';\n\
         export default [...toml.configs.base, { rules: { 'toml/quoted-keys': [2, { prefer: 'always' }] } }];\n",
    );
    assert_accepted(&project, "node_modules/.bin/eslint formatters.toml");
}

#[test]
#[ignore = "needs real tools"]
fn shfmt_and_shellcheck_accept_it() {
    let config = "[lang.shell]\nfix = [\"shfmt\"]\n";
    let project = Sandbox::new().with_path(&toolbox("lint").join("bin")).with_config(config);
    project.write(".editgate/install-with", "npm ci\n");
    assert_accepted(&project, "shfmt --diff .editgate && shellcheck .editgate/find.sh");
    assert_has(&succeeds(&project, "doctor"), "Nothing to mend");
    succeeds(&project, "init --pre-push");
    let checked = project.shell("shellcheck .git/hooks/pre-push");
    assert_eq!(checked.code, 0, "{checked:?}");
}

#[test]
#[ignore = "needs real tools"]
fn a_file_that_was_not_formatted_keeps_its_layout() {
    let project = with_prettier();
    project.write(SETTINGS, "{\n    \"model\":   \"opus\"\n}\n");
    succeeds(&project, "init");
    assert_has(&project.read(SETTINGS), "{\n    \"model\":   \"opus\",\n    \"hooks\"");
}
