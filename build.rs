//! Indexes the catalogue's TOML at compile time, so that a run parses only the tools it uses.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml::{Table, Value};

const CATALOG: &str = "src/project/catalog";

fn main() -> Result<(), Box<dyn Error>> {
    for input in ["languages.toml", "tools", "ecosystems"] {
        println!("cargo::rerun-if-changed={CATALOG}/{input}");
    }
    link_at_a_fixed_address()?;
    if env::var("TARGET")?.ends_with("-windows-msvc") {
        // As on Linux and macOS. With Windows's 1 MiB, input that is within our limits could overflow.
        println!("cargo::rustc-link-arg-bins=/STACK:{}", 8 << 20);
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("ecosystems.rs"), ecosystems()?)?;
    Ok(fs::write(out.join("catalog.rs"), languages()? + &tools()?)?)
}

fn languages() -> Result<String, Box<dyn Error>> {
    let mut index = String::new();
    for (name, language) in read(&Path::new(CATALOG).join("languages.toml"))? {
        let lists = fields(Some(&language), "extensions names patterns interpreters");
        let free_form = language.get("free-form").and_then(Value::as_bool).unwrap_or(false);
        let shared = language.get("shared-extension").map_or("None".to_owned(), |it| {
            format!(
                "Some(SharedExtension {{ name: {}, {} }})",
                it["name"],
                fields(Some(it), "line-starts")
            )
        });
        writeln!(
            index,
            "Language {{ name: {name:?}, {lists} shared_extension: {shared}, free_form: {free_form} }},"
        )?;
    }
    Ok(format!("pub const LANGUAGES: &[Language] = &[{index}];"))
}

fn tools() -> Result<String, Box<dyn Error>> {
    let mut paths = [toml_files("tools")?, toml_files("tools/never-run")?].concat();
    paths.sort_by(|one, other| one.file_stem().cmp(&other.file_stem()));
    let mut index = String::new();
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let (text, tool) = (fs::read_to_string(&path)?, Value::Table(read(&path)?));
        let is_proven = !path.iter().any(|folder| folder == "never-run");
        let line = tool.get("command").and_then(Value::as_str);
        let command =
            line.map_or_else(|| strings(tool.get("command")), |line| line.split(' ').collect());
        let program = command.first().copied().unwrap_or_default();
        let subcommand = command.get(1).filter(|word| word.starts_with(char::is_alphabetic));
        let role = tool.get("role").and_then(Value::as_str).unwrap_or("any");
        let role = role[..1].to_uppercase() + &role[1..];
        let names_cells = strings(tool.get("finding-patterns")).concat().contains("cell ");
        let lists = fields(Some(&tool), "languages")
            + &fields(
                tool.get("evidence"),
                "files sections unless npm pypi pre-commit hook-args started-by",
            );
        let any_text = tool.get("evidence").and_then(|it| it.get("reads-any-text")?.as_bool());
        let any_text = any_text.unwrap_or(false);
        writeln!(
            index,
            "BuiltInTool {{ name: {name:?}, program: {program:?}, subcommand: {subcommand:?}, \
             role: Role::{role}, is_proven: {is_proven}, names_cells: {names_cells}, {lists} \
             reads_any_text: {any_text}, text: {text:?} }},"
        )?;
    }
    Ok(format!("pub const TOOLS: &[BuiltInTool] = &[{index}];"))
}

fn ecosystems() -> Result<String, Box<dyn Error>> {
    // NAME.PART.toml adds its tables to NAME.toml.
    let mut all = std::collections::BTreeMap::<String, Table>::new();
    for path in toml_files("ecosystems")? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        all.entry(name.split('.').take(1).collect()).or_default().extend(read(&path)?);
    }
    let mut index = String::new();
    for (name, ecosystem) in all {
        let (programs, sections) =
            (program_places(ecosystem.get("programs")), sections(&ecosystem)?);
        let lists = fields(Some(&ecosystem.into()), "manifests build-files");
        writeln!(
            index,
            "Ecosystem {{ name: {name:?}, {lists} programs: {programs}, sections: &[{sections}] }},"
        )?;
    }
    Ok(format!("pub static ECOSYSTEMS: &[Ecosystem] = &[{index}];"))
}

fn program_places(programs: Option<&Value>) -> String {
    let get = |key| programs.and_then(|programs| programs.get(key));
    let launcher = |launcher: &Value| {
        let [file, lists] = ["file", "lists"].map(|key| launcher[key].as_str().unwrap_or_default());
        let command = fields(Some(launcher), "command");
        format!("PackageLauncher {{ file: {file:?}, lists: {lists:?}, {command} }},")
    };
    let launchers: String =
        get("launchers").and_then(Value::as_array).into_iter().flatten().map(launcher).collect();
    let packages = get("packages").and_then(Value::as_table).into_iter().flatten();
    let packages: Vec<_> =
        packages.filter_map(|(program, package)| Some((program, package.as_str()?))).collect();
    let lists = fields(programs, "bins windows-bins project-programs versioned");
    format!("ProgramPlaces {{ {lists} launchers: &[{launchers}], packages: &{packages:?} }}")
}

/// Each `[[table]]` keeps its own text, so that a run parses only those it uses.
fn sections(ecosystem: &Table) -> Result<String, Box<dyn Error>> {
    let mut index = String::new();
    for (table, value) in ecosystem {
        for section in value.as_array().into_iter().flatten().filter(|it| it.is_table()) {
            let lists = fields(Some(section), "files extensions programs");
            let text = toml::to_string(section)?;
            writeln!(index, "Section {{ table: {table:?}, {lists} text: {text:?} }},")?;
        }
    }
    Ok(index)
}

/// Each of these keys, whose values are lists of strings, as the field of the same name.
fn fields(table: Option<&Value>, keys: &str) -> String {
    let list = |key| strings(table.and_then(|table| table.get(key)));
    keys.split(' ').map(|key| format!("{}: &{:?},", key.replace('-', "_"), list(key))).collect()
}

fn read(path: &Path) -> Result<Table, Box<dyn Error>> {
    Ok(fs::read_to_string(path)?.parse().map_err(|error| format!("{}: {error}", path.display()))?)
}

fn toml_files(dir: &str) -> io::Result<Vec<PathBuf>> {
    let entries = Path::new(CATALOG).join(dir).read_dir()?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    Ok(paths)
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
