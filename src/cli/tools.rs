//! `editgate tools`: lists the catalogue.

use std::fmt::Write;

use anstyle::Style;
use anyhow::Result;
use serde_json::{Value, json};

use super::Format;
use crate::base::model::Status;
use crate::project::catalog::{BuiltInTool, LANGUAGES, Role, Scope, TOOLS, ToolSpec};

#[derive(clap::Args)]
pub struct ToolsArgs {
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &ToolsArgs) -> Result<Status> {
    super::print(&match args.format {
        Format::Text => table()?,
        Format::Json => format!("{:#}\n", TOOLS.iter().map(describe).collect::<Value>()),
    })?;
    Ok(Status::Good)
}

fn table() -> Result<String> {
    let width = TOOLS.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
    let bold = Style::new().bold();
    let mut text = String::new();
    for entry in TOOLS {
        let (name, spec) = (entry.name, entry.spec());
        let (usage, mark) = (usage(spec), if entry.is_proven { "" } else { " (never run)" });
        writeln!(text, "{bold}{name:width$}{bold:#}  {usage:13}  {}{mark}", spec.description)?;
    }
    text.push_str(
        "\nA tool that is marked \"never run\" was described from its documentation and source. \
         Every other is tested with the real program.\n\n",
    );
    for language in LANGUAGES {
        let tools = TOOLS.iter().filter(|entry| entry.languages.contains(&language.name));
        let names: Vec<_> = tools.map(|entry| entry.name).collect();
        let section = format!("[lang.{}]", language.name);
        writeln!(text, "{bold}{section:width$}{bold:#}  {}", names.join(", "))?;
    }
    Ok(text)
}

/// The list in `formatters.toml` that the tool belongs in.
fn usage(spec: &ToolSpec) -> &'static str {
    match (spec.scope, spec.role) {
        (Scope::Project, _) => "check at Stop",
        (Scope::File, Role::Checker) => "check",
        (Scope::File, _) => "fix",
    }
}

fn describe(entry: &BuiltInTool) -> Value {
    let spec = entry.spec();
    json!({
        "name": entry.name,
        "description": spec.description,
        "languages": spec.languages,
        "role": spec.role,
        "scope": spec.scope,
        "command": spec.command.0,
        "install": spec.install,
        "proven": entry.is_proven,
    })
}
