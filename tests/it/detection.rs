//! Which tools a repository gets with no configuration, what `explain` says, and what `init` offers.

mod as_the_project_does;
mod cost;
mod evidence;
mod explain;
mod gate_files;
mod gates;
mod hook_runners;
mod hooks;
mod left_alone;
mod manifests;
mod pins;
mod services;
mod sources;
mod tasks;
mod templates;
mod types;

use serde_json::Value;

use crate::support::Sandbox;

const BLACK: (&str, &str) = ("pyproject.toml", "[tool.black]\n");
const PRETTIER: (&str, &str) = ("package.json", r#"{"devDependencies": {"prettier": "^3"}}"#);

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    sandbox
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect()
}

impl Sandbox {
    #[track_caller]
    fn succeeds(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{ran:?}");
        ran.stdout
    }

    fn explanation(&self, file: &str) -> String {
        self.succeeds(&["explain", file])
    }

    fn explained(&self, file: &str) -> Value {
        serde_json::from_str(&self.succeeds(&["explain", file, "--format", "json"])).unwrap()
    }

    /// The fixers and then, after a bar, any checkers.
    fn tools(&self, file: &str) -> String {
        let explained = self.explained(file);
        let (fix, check) = (words(&explained["fix"]), words(&explained["check"]));
        let bar = if check.is_empty() { vec![] } else { vec!["|"] };
        [fix, bar, check].concat().join(" ")
    }

    fn arguments(&self, file: &str, tool: &str) -> String {
        let explained = self.explained(file);
        let step = explained["tools"].as_array().unwrap().iter().find(|step| step["name"] == tool);
        words(&step.unwrap_or_else(|| panic!("no {tool} in {explained:#}"))["arguments"]).join(" ")
    }
}
