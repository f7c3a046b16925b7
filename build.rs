//! Indexes the catalogue's TOML at compile time, so that a run parses only the tools it uses.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use toml::{Table, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/catalog/languages.toml");
    println!("cargo::rerun-if-changed=src/catalog/tools");
    link_at_a_fixed_address()?;
    let mut index = String::from("pub const LANGUAGES: &[Language] = &[\n");
    for (name, language) in fs::read_to_string("src/catalog/languages.toml")?.parse::<Table>()? {
        let [extensions, names, interpreters] =
            ["extensions", "names", "interpreters"].map(|key| strings(language.get(key)));
        writeln!(
            index,
            "Language {{ name: {name:?}, extensions: &{extensions:?}, names: &{names:?}, \
             interpreters: &{interpreters:?} }},"
        )?;
    }

    index.push_str("];\npub const TOOLS: &[Entry] = &[\n");
    let mut paths = fs::read_dir("src/catalog/tools")?
        .map(|entry| entry.map(|entry| entry.path().with_extension("")))
        .collect::<Result<Vec<_>, _>>()?;
    paths.sort();
    let mut signs = String::from("pub const SIGNS: &[Signs] = &[\n");
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let text = fs::read_to_string(path.with_extension("toml"))?;
        let tool = text.parse::<Table>().map_err(|error| format!("{name}: {error}"))?;
        let languages = strings(tool.get("languages"));
        writeln!(index, "Entry {{ name: {name:?}, languages: &{languages:?}, text: {text:?} }},")?;
        signs.push_str(&signs_of(&name, &tool));
    }
    index.push_str("];\n");
    signs.push_str("];\n");
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("signs.rs"), signs)?;
    Ok(fs::write(Path::new(&out).join("catalog.rs"), index)?)
}

/// All that detection needs to know of a tool before it has chosen it.
fn signs_of(name: &str, tool: &Table) -> String {
    let line = tool.get("command").and_then(Value::as_str);
    let command =
        line.map_or_else(|| strings(tool.get("command")), |line| line.split(' ').collect());
    let program = command.first().copied().unwrap_or_default();
    let subcommand = command.get(1).filter(|word| word.starts_with(char::is_alphabetic));
    let role = tool.get("role").and_then(Value::as_str).unwrap_or("any");
    let role = role[..1].to_uppercase() + &role[1..];
    let languages = strings(tool.get("languages"));
    let names_cells = strings(tool.get("finding-patterns")).concat().contains("cell ");
    let [files, sections, unless, npm, pypi, pre_commit, hook_args] =
        ["files", "sections", "unless", "npm", "pypi", "pre-commit", "hook-args"]
            .map(|key| strings(tool.get("evidence").and_then(|evidence| evidence.get(key))));
    format!(
        "Signs {{ name: {name:?}, program: {program:?}, subcommand: {subcommand:?}, \
         role: Role::{role}, languages: &{languages:?}, names_cells: {names_cells}, \
         files: &{files:?}, sections: &{sections:?}, unless: &{unless:?}, npm: &{npm:?}, \
         pypi: &{pypi:?}, pre_commit: &{pre_commit:?}, hook_args: &{hook_args:?} }},\n"
    )
}

fn strings(list: Option<&Value>) -> Vec<&str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}

/// Relocating the binary at each start is the largest cost of a hook that has nothing to do.
fn link_at_a_fixed_address() -> Result<(), Box<dyn Error>> {
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if env::var("TARGET")?.ends_with("-linux-gnu") && !features.contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    Ok(())
}
