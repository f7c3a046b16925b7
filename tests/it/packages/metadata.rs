//! What has to agree with Cargo.toml, and the workflows.

use serde_json::Value;

use super::builds::VERSION;
use super::team::succeed;
use crate::support::{Sandbox, assert_has, repository, toolbox};

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

#[test]
fn every_package_has_the_crates_version_and_licence() {
    let json = |path| serde_json::from_str::<Value>(&read(path)).unwrap();
    let plugin = json("packaging/claude-plugin/.claude-plugin/plugin.json");
    let launcher = json("packaging/npm/launcher/package.json");
    assert_eq!(plugin["version"], VERSION);
    assert_has(&read("CHANGELOG.md"), &format!("\n## {VERSION}"));
    assert_eq!(launcher["description"], env!("CARGO_PKG_DESCRIPTION"));
    let licence = env!("CARGO_PKG_LICENSE");
    assert_eq!([&plugin["license"], &launcher["license"]], [licence; 2]);
    assert_has(&read("pyproject.toml"), &format!("license = \"{licence}\""));
}

#[test]
#[ignore = "needs real tools"]
fn the_workflows_and_the_documented_one_pass_actionlint() {
    let place = Sandbox::without_git().with_path(&toolbox("lint").join("bin"));
    place.write("recipe.yml", super::recipes::recipe("yaml workflow"));
    let own = repository(".github/workflows").read_dir().unwrap().map(|file| file.unwrap().path());
    succeed(place.command("actionlint").arg("recipe.yml").args(own));
}
