//! Indexes the catalogue's TOML at compile time, so that a run parses only the tools it uses.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml::{Table, Value};

/// The entries that were written from a tool's documentation, and that no test runs.
const NEVER_RUN: &str = "src/project/catalog/tools/never-run";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/project/catalog/languages.toml");
    println!("cargo::rerun-if-changed=src/project/catalog/tools");
    println!("cargo::rerun-if-changed=src/project/catalog/ecosystems");
    link_at_a_fixed_address()?;
    let mut index = String::from("pub const LANGUAGES: &[Language] = &[\n");
    for (name, language) in
        fs::read_to_string("src/project/catalog/languages.toml")?.parse::<Table>()?
    {
        let [extensions, names, patterns, interpreters] =
            ["extensions", "names", "patterns", "interpreters"]
                .map(|key| strings(language.get(key)));
        let free_form = language.get("free-form").and_then(Value::as_bool).unwrap_or(false);
        let shared = language.get("shared-extension").map_or("None".to_owned(), |shared| {
            let starts = strings(shared.get("line-starts"));
            format!(
                "Some(SharedExtension {{ name: {}, line_starts: &{starts:?} }})",
                shared["name"]
            )
        });
        writeln!(
            index,
            "Language {{ name: {name:?}, extensions: &{extensions:?}, names: &{names:?}, \
             patterns: &{patterns:?}, interpreters: &{interpreters:?}, \
             shared_extension: {shared}, free_form: {free_form} }},"
        )?;
    }

    index.push_str("];\npub const TOOLS: &[BuiltInTool] = &[\n");
    let mut paths = [toml_files("src/project/catalog/tools")?, toml_files(NEVER_RUN)?].concat();
    paths.sort_by(|one, other| one.file_stem().cmp(&other.file_stem()));
    let mut signs = String::from("pub const SIGNS: &[Signs] = &[\n");
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let (text, is_proven) = (fs::read_to_string(&path)?, !path.starts_with(NEVER_RUN));
        let tool = text.parse::<Table>().map_err(|error| format!("{name}: {error}"))?;
        let languages = strings(tool.get("languages"));
        writeln!(
            index,
            "BuiltInTool {{ name: {name:?}, languages: &{languages:?}, is_proven: {is_proven}, \
             text: {text:?} }},"
        )?;
        signs.push_str(&signs_of(&name, &tool));
    }
    index.push_str("];\n");
    signs.push_str("];\n");
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("signs.rs"), signs)?;
    fs::write(Path::new(&out).join("ecosystems.rs"), ecosystems()?)?;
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

fn ecosystems() -> Result<String, Box<dyn Error>> {
    // NAME.PART.toml adds its tables to NAME.toml.
    let mut all = std::collections::BTreeMap::<String, Table>::new();
    for path in toml_files("src/project/catalog/ecosystems")? {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let table: Table =
            fs::read_to_string(&path)?.parse().map_err(|error| format!("{file}: {error}"))?;
        all.entry(file.split('.').next().unwrap_or_default().to_owned()).or_default().extend(table);
    }
    let mut index = String::from("pub static ECOSYSTEMS: &[Ecosystem] = &[\n");
    for (name, ecosystem) in all {
        let [manifests, build_files] =
            ["manifests", "build-files"].map(|key| strings(ecosystem.get(key)));
        writeln!(
            index,
            "Ecosystem {{ name: {name:?}, manifests: &{manifests:?}, build_files: &{build_files:?}, \
             programs: {}, sections: &[{}] }},",
            program_places(ecosystem.get("programs")),
            sections(&ecosystem)?
        )?;
    }
    Ok(index + "];\n")
}

fn program_places(programs: Option<&Value>) -> String {
    let get = |key| programs.and_then(|programs| programs.get(key));
    let [bins, windows_bins, project_programs, versioned] =
        ["bins", "windows-bins", "project-programs", "versioned"].map(|key| strings(get(key)));
    let launcher = |launcher: &Value| {
        let [file, lists] = ["file", "lists"].map(|key| launcher[key].as_str().unwrap_or_default());
        let command = strings(launcher.get("command"));
        format!("PackageLauncher {{ file: {file:?}, lists: {lists:?}, command: &{command:?} }},")
    };
    let launchers: String =
        get("launchers").and_then(Value::as_array).into_iter().flatten().map(launcher).collect();
    let packages = get("packages").and_then(Value::as_table).into_iter().flatten();
    let packages: Vec<_> =
        packages.filter_map(|(program, package)| Some((program, package.as_str()?))).collect();
    format!(
        "ProgramPlaces {{ bins: &{bins:?}, windows_bins: &{windows_bins:?}, \
         project_programs: &{project_programs:?}, versioned: &{versioned:?}, \
         launchers: &[{launchers}], packages: &{packages:?} }}"
    )
}

/// Each `[[table]]` keeps its own text, so that a run parses only those it uses.
fn sections(ecosystem: &Table) -> Result<String, Box<dyn Error>> {
    let mut index = String::new();
    for (table, value) in ecosystem {
        for section in value.as_array().into_iter().flatten().filter_map(Value::as_table) {
            let [files, extensions, programs] =
                ["files", "extensions", "programs"].map(|key| strings(section.get(key)));
            let text = toml::to_string(section)?;
            writeln!(
                index,
                "Section {{ table: {table:?}, files: &{files:?}, extensions: &{extensions:?}, \
                 programs: &{programs:?}, text: {text:?} }},"
            )?;
        }
    }
    Ok(index)
}

fn toml_files(dir: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(dir)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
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
