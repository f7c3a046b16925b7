//! A native binary behind an npm script is started without Node.

use super::{create, project};
use crate::support::{Sandbox, assert_has, toolbox};

const BIOME: &str = "[lang.json]\nfix = ['own']
    [tool.own]\ncommand = 'biome format --stdin-file-path={file}'\nstdin = true";

fn without_node(sandbox: Sandbox) -> Sandbox {
    sandbox.script("../bin/node", "echo 'Node was started' >&2; exit 127");
    let bin = sandbox.outside.join("bin");
    sandbox.with_path(&bin)
}

#[test]
#[ignore = "needs real tools"]
fn biome_is_started_directly_unless_the_user_has_chosen_its_binary() {
    let sandbox = without_node(project(BIOME).with_node("node-tools"));
    assert_eq!(create(&sandbox, "a.json", "[1,2]", &[]).0, "[1, 2]\n");
    let (_, reply) = create(&sandbox, "a.json", "[1,2]", &[("BIOME_BINARY", "elsewhere")]);
    assert_has(&reply, "Node was started");
}

#[test]
#[ignore = "needs real tools"]
fn pnpms_wrapper_is_seen_through() {
    let sandbox = without_node(project(BIOME));
    let store = sandbox.path("node_modules/.pnpm");
    std::fs::create_dir_all(&store).unwrap();
    crate::support::link(&toolbox("node-tools").join("node_modules"), &store.join("all"));
    let wrapper = r#"basedir=$(dirname "$0")
if [ -x "$basedir/node" ]; then
  exec "$basedir/node"  "$basedir/../.pnpm/all/@biomejs/biome/bin/biome" "$@"
else
  exec node  "$basedir/../.pnpm/all/@biomejs/biome/bin/biome" "$@"
fi"#;
    sandbox.script("node_modules/.bin/biome", wrapper);
    assert_eq!(create(&sandbox, "a.json", "[1,2]", &[]).0, "[1, 2]\n");
}
