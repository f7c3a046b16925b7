//! ESLint's file of suppressed errors, which ESLint itself does not read for text on stdin.

use std::path::Path;

use serde_json::Value;

use super::Tool;
use crate::base::formats::document::entries;
use crate::base::model::Finding;
use crate::base::model::text::count;
use crate::base::shell::option_values;
use crate::base::sys::fs;
use crate::project::catalog::ToolOutput;

const USUAL_NAME: &str = "eslint-suppressions.json";

/// How many errors of each rule the file is allowed, and the name of the list that says so.
pub fn of_file(tool: &Tool, file: &Path) -> Option<(Value, String)> {
    (tool.spec.output == ToolOutput::EslintJson).then_some(())?;
    let name = option_values(&tool.spec.args, "--suppressions-location").next();
    // Its paths count from where the project starts ESLint.
    fs::upward(file.parent()?, &tool.root).find_map(|dir| {
        let list = dir.join(name.unwrap_or(USUAL_NAME));
        let all: Value = serde_json::from_str(&fs::read_text(&list).ok()?).ok()?;
        Some((all.get(fs::relative(file, dir))?.clone(), fs::relative(&list, &tool.root)))
    })
}

/// As ESLint does for a file on disk: a rule's errors pass unless there are more than the list
/// allows, and it is an error to have fewer.
pub fn apply(tool: &Tool, file: &Path, errors: &mut Vec<Finding>) {
    let Some((rules, list)) = of_file(tool, file) else { return };
    let may_be_unused = tool.spec.args.iter().any(|it| it == "--pass-on-unpruned-suppressions");
    for (rule, entry) in entries(&rules) {
        let allowed = entry["count"].as_u64().unwrap_or(0) as usize;
        let found = errors.iter().filter(|error| error.rule == rule).count();
        if found <= allowed {
            errors.retain(|error| error.rule != rule);
        }
        if found < allowed && !may_be_unused {
            let message = format!(
                "{list} suppresses {} of this rule here, and ESLint fails now that there are fewer. Run the project's ESLint command with `--prune-suppressions`.",
                count(allowed, "error")
            );
            let (tool, path, rule) = (tool.name.clone(), file.to_owned(), rule.to_owned());
            errors.push(Finding { tool, path, rule, message, ..Finding::default() });
        }
    }
}
