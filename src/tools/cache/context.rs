//! Everything but the text and the arguments that a built-in tool's result depends on.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;

use super::settings::{self, ToolContext};
use crate::base::model::Deadline;
use crate::base::sys::fs;
use crate::base::sys::parallel::locked;
use crate::base::sys::process::Exit;
use crate::project::catalog::{self, Role, Scope};
use crate::project::environment::python;
use crate::tools::execute::execute;
use crate::tools::worker::is_in_batch;
use crate::tools::{Tool, command, npm};

type Remembered<Key, Value> = LazyLock<Mutex<HashMap<Key, Arc<OnceLock<Option<Value>>>>>>;

/// The program, its variables and its configuration, or `None` if they cannot all be known.
pub fn context(tool: &Tool, file: &Path) -> Option<ToolContext> {
    static CONTEXTS: Remembered<(OsString, u64), ToolContext> = LazyLock::new(Mutex::default);
    static SETTINGS: Remembered<(OsString, u64), ToolContext> = LazyLock::new(Mutex::default);
    static VARIABLES: Remembered<(OsString, u64), String> = LazyLock::new(Mutex::default);
    static PROGRAMS: Remembered<(PathBuf, PathBuf), String> = LazyLock::new(Mutex::default);
    let (spec, program, folder) = (&tool.spec, tool.program.as_ref()?, file.parent()?);
    // An entry that lists no configuration may read anything, other source files included.
    if spec.scope != Scope::File || spec.role == Role::Any || spec.config_files.is_empty() {
        return None;
    }
    let own = (&tool.name, &spec.command.0, &spec.args, &spec.env, &spec.finding_codes);
    let own = BuildHasherDefault::<DefaultHasher>::new().hash_one(own);
    once(&CONTEXTS, (folder.into(), own), || {
        // The user's own command may read anything.
        let built_in = catalog::tool(&tool.name)?.spec();
        if (&spec.command, &spec.check_command) != (&built_in.command, &built_in.check_command) {
            return None;
        }
        let identity =
            once(&PROGRAMS, (program.clone(), tool.dir.clone()), || identity(tool, program))?;
        let name = program.file_stem()?.to_str()?;
        let nearest = settings::nearest_folder(tool, folder);
        let settings =
            once(&SETTINGS, (nearest.into(), own), || settings::read(tool, name, nearest))?;
        let place = tool.environment_folder().into();
        let variables = once(&VARIABLES, (place, own), || Some(variables(tool, name)))?;
        let own = own.to_string();
        let parts = [env!("CARGO_PKG_VERSION"), &own, &identity, &variables, &settings.digest];
        Some(ToolContext { digest: fs::digest(parts), ..settings })
    })
}

/// Works a value out once for each key while a command goes through many files.
fn once<Key: Hash + Eq, Value: Clone>(
    memo: &Remembered<Key, Value>,
    key: Key,
    work: impl FnOnce() -> Option<Value>,
) -> Option<Value> {
    if !is_in_batch() {
        return work();
    }
    let cell = Arc::clone(locked(memo).entry(key).or_default());
    cell.get_or_init(work).clone()
}

/// The variables that are named after the program, such as RUFF_OUTPUT_FORMAT and TAPLO_CONFIG.
fn variables(tool: &Tool, program: &str) -> String {
    let prefix = program.to_uppercase().replace('-', "_");
    let mut found = command::all_variables(tool);
    found.retain(|name, _| name.as_encoded_bytes().starts_with(prefix.as_bytes()));
    format!("{found:?}")
}

fn identity(tool: &Tool, program: &Path) -> Option<String> {
    let real = fs::resolve(&npm::native_binary(program).unwrap_or_else(|| program.to_owned()));
    let mut file = File::open(&real).ok()?;
    let own = format!("{real:?} {}", stamp(&file.metadata().ok()?));
    let mut start = [0; 2];
    file.read_exact(&mut start).ok()?;
    let is_script = start == *b"#!" || cfg!(windows) && start != *b"MZ";
    if is_version_manager(program, &real) {
        // Only it knows which program it starts, and asking costs as much as one file.
        let limit = Deadline::after(Duration::from_secs(5));
        let said = is_in_batch().then(|| execute(tool, &["--version".into()], limit))?;
        let said = said.ok().filter(|said| said.exit == Exit::Code(0))?;
        Some(own + &said.stdout.text() + &said.stderr.text())
    } else if is_script || cfg!(windows) && site_packages(&real).is_some() {
        // A plugin or a new version changes the folder that it is installed into.
        Some(own + &stamp(&site_packages(&real)?.metadata().ok()?))
    } else {
        Some(own)
    }
}

/// rustup, mise and Volta link every name to one program. pyenv, asdf and Scoop have shims.
fn is_version_manager(program: &Path, real: &Path) -> bool {
    let size = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    let rustup = real.with_file_name(format!("rustup{}", std::env::consts::EXE_SUFFIX));
    real.file_stem() != program.file_stem() && !real.iter().any(|part| part == "node_modules")
        || real.parent().is_some_and(|dir| dir.ends_with("shims"))
        || size(&rustup) == size(real)
}

/// The packages of the virtual environment that a script is in.
fn site_packages(script: &Path) -> Option<PathBuf> {
    let environment = script.parent()?.parent().filter(|dir| python::is_virtual(dir))?;
    python::site_folders(environment).into_iter().next()
}

pub fn stamp(metadata: &Metadata) -> String {
    // npm and Nix give every file the same time of modification.
    #[cfg(unix)]
    let replaced = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let replaced = metadata.created().ok();
    format!("{} {:?} {replaced:?}", metadata.len(), metadata.modified().ok())
}
