//! What a client's search tool looks for. All of them run ripgrep, or act like it.

use serde_json::Value;

use crate::base::model::Agent;

/// The options with which ripgrep prints the same lines.
pub fn options(agent: Agent, payload: &Value) -> Vec<String> {
    let given = first(payload, "tool_input toolArgs args");
    let decoded: Option<Value> = given.as_str().and_then(|json| serde_json::from_str(json).ok());
    let input = decoded.as_ref().unwrap_or(given);
    let is_on = |keys| *first(input, keys) == true;

    let prints_lines = match input["output_mode"].as_str() {
        Some(mode) => mode == "content",
        None => !matches!(agent, Agent::Claude | Agent::Copilot) && !is_on("names_only"),
    };
    let ignores_case = matches!(agent, Agent::Gemini | Agent::Vscode) && !is_on("case_sensitive");
    let switches = [
        ("--hidden", true),
        ("--files-with-matches", !prints_lines),
        ("--ignore-case", ignores_case || is_on("-i")),
        ("--fixed-strings", is_on("fixed_strings") || input["isRegexp"] == false),
        ("--no-ignore", is_on("no_ignore includeIgnoredFiles")),
    ];
    let mut options: Vec<_> = switches.iter().filter(|it| it.1).map(|it| it.0.to_owned()).collect();
    let around = "-A -B -C context before after".split(' ').filter_map(|key| input[key].as_u64());
    options.extend(around.map(|lines| format!("--context={lines}")));
    options.extend(input["type"].as_str().map(|name| format!("--type={name}")));
    // A tool that reads many files has no pattern, and prints every line.
    options
        .push(format!("--regexp={}", first(input, "pattern query").as_str().unwrap_or_default()));
    options
}

fn first<'a>(object: &'a Value, keys: &str) -> &'a Value {
    keys.split(' ').find_map(|key| object.get(key)).unwrap_or(&Value::Null)
}
