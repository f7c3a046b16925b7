//! Indexes the catalogue's TOML at compile time, so that a run parses only the tools it uses.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use toml::{Table, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/catalog/languages.toml");
    println!("cargo::rerun-if-changed=src/catalog/tools");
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
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let text = fs::read_to_string(path.with_extension("toml"))?;
        let tool = text.parse::<Table>().map_err(|error| format!("{name}: {error}"))?;
        let languages = strings(tool.get("languages"));
        writeln!(index, "Entry {{ name: {name:?}, languages: &{languages:?}, text: {text:?} }},")?;
    }
    index.push_str("];\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("catalog.rs"), index)?)
}

fn strings(list: Option<&Value>) -> Vec<&str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}
