//! The simulated project: its files, its checks, and the repository that each seed starts from.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::support::Sandbox;

/// The texts of the files that can change. A deleted file is absent.
pub type Files = BTreeMap<&'static str, String>;

pub const MAX_BLOCKS: usize = 3;
pub const MAX_IDLE_BLOCKS: usize = 2;

pub const SETTINGS: &str = "formatters.toml";
pub const SOURCE: &str = "src/a.txt";
pub const IGNORED: &str = "local.cfg";
/// Git ignores these two as well, and only the agent changes them.
pub const INSTALLED: &str = "node_modules/dep/index.txt";
pub const GENERATED: &str = "gen/out.txt";
pub const IN_SUBMODULE: &str = "libs/core/value.txt";
pub const LIBRARY: &str = "app/lib.py";
pub const CALLER: &str = "app/user.py";
pub const MANIFESTS: [&str; 4] = ["mix.exs", "pubspec.yaml", "Package.swift", "Cargo.lock"];
/// Tracked files that may be written or deleted. No check reads the last.
pub const PLAIN: [&str; 7] =
    [SOURCE, "src/b.txt", "api/spec.txt", "web/page.txt", "e2e/spec.txt", LIBRARY, "docs/a.txt"];

/// The two places between which a package with its own gate moves.
pub const PACKAGES: [Package; 2] = [
    Package { dir: "pkg/old", settings: "pkg/old/formatters.toml", value: "pkg/old/value.txt" },
    Package { dir: "pkg/new", settings: "pkg/new/formatters.toml", value: "pkg/new/value.txt" },
];

pub struct Package {
    pub dir: &'static str,
    pub settings: &'static str,
    pub value: &'static str,
}

pub fn package(files: &Files) -> Option<&'static Package> {
    PACKAGES.iter().find(|package| files.contains_key(package.settings))
}

pub fn paths() -> impl Iterator<Item = &'static str> {
    let packages = PACKAGES.iter().flat_map(|package| [package.settings, package.value]);
    [SETTINGS, IGNORED, INSTALLED, GENERATED, IN_SUBMODULE, CALLER]
        .into_iter()
        .chain(PLAIN)
        .chain(MANIFESTS)
        .chain(packages)
}

/// A file has two good texts and two bad ones, so that trees with a verdict come round again.
pub fn texts(path: &str) -> [[&'static str; 2]; 2] {
    match path {
        LIBRARY => [["def f\ndef g\n", "def g\ndef f\n"], ["def f\n", "def g\n"]],
        CALLER => [["f\ng\n", "f\n"], ["f\ng\nh\n", "f\ng\ni\n"]],
        _ => [["good 0\n", "good 1\n"], ["bad 00\n", "bad 01\n"]],
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Unit,
    Piped,
    Build,
    EndToEnd,
    Local,
    Installed,
    Generated,
    Core,
    Package,
    Types,
}

impl Check {
    pub const GATES: [Self; 9] = [
        Self::Unit,
        Self::Piped,
        Self::Build,
        Self::EndToEnd,
        Self::Local,
        Self::Installed,
        Self::Generated,
        Self::Core,
        Self::Package,
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::GATES.into_iter().chain([Self::Types])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Unit => "unit",
            Self::Piped => "piped",
            Self::Build => "build",
            Self::EndToEnd => "e2e",
            Self::Local => "local",
            Self::Installed => "installed",
            Self::Generated => "generated",
            Self::Core => "core",
            Self::Package => "package",
            Self::Types => "types",
        }
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::Unit => "pytest",
            Self::Piped => "grep good api/spec.txt 2>&1 | tail -1",
            Self::Build => "mkdir -p dist && cp web/page.txt dist/out",
            Self::EndToEnd => "grep -q good dist/out && grep -q good e2e/spec.txt",
            Self::Local => "! grep -s bad local.cfg",
            Self::Installed => "! grep -s bad node_modules/dep/index.txt",
            Self::Generated => "! grep -s bad gen/out.txt",
            Self::Core => "! grep -s bad libs/core/value.txt",
            Self::Package => "grep -q good value.txt",
            Self::Types => "sh types.sh",
        }
    }

    pub fn reads(self, path: &str) -> bool {
        match self {
            Self::Unit => path.starts_with("src/") || MANIFESTS.contains(&path),
            Self::Piped => path.starts_with("api/"),
            Self::Build => path.starts_with("web/"),
            Self::EndToEnd => path.starts_with("e2e/") || Self::Build.reads(path),
            Self::Local => path == IGNORED,
            Self::Installed => path == INSTALLED,
            Self::Generated => path == GENERATED,
            Self::Core => path == IN_SUBMODULE,
            Self::Package => PACKAGES.iter().any(|package| path == package.value),
            Self::Types => path.starts_with("app/"),
        }
    }

    /// Whether the check reads the same texts in both trees. A package may have moved.
    pub fn reads_the_same(self, one: &Files, other: &Files) -> bool {
        let inputs = |files: &Files| -> Vec<_> {
            let read = files.iter().filter(|(path, _)| self.reads(path));
            read.map(|(path, text)| (path.replace("pkg/new", "pkg/old"), text.clone())).collect()
        };
        inputs(one) == inputs(other)
    }

    pub fn runs_at_push(self) -> bool {
        !matches!(self, Self::Local | Self::Installed | Self::Generated | Self::Core)
    }
}

/// It stands in for pytest, which is too slow for so many runs, and prints the same summary.
/// A script beside the work tree, if there is one, takes over once, and acts during the gate.
const UNIT: &str = r#"check() {
  failed=0
  echo '=== short test summary info ==='
  for name in a b manifests; do
    case $name in
      manifests) ! grep -qs bad mix.exs pubspec.yaml Package.swift Cargo.lock ;;
      *) [ -e "src/$name.txt" ] && read -r word _ <"src/$name.txt" && [ "$word" = good ] ;;
    esac || { failed=$((failed + 1)); echo "FAILED test_unit.py::test_$name - assert False"; }
  done
  echo "=== $failed failed, $((3 - failed)) passed in 0.01s ==="
  [ $failed = 0 ]
}
if [ -e "$PWD.meddler" ] && mv "$PWD.meddler" "$PWD.meddled"; then . "$PWD.meddled"; fi
check
"#;

pub const FAILED_TEST: &str = "FAILED ";
pub const FINDING: &str = "the library has no ";
const TYPES: &str = r#"code=0 line=0
while read -r name; do
  line=$((line + 1))
  grep -qs "def $name" app/lib.py && continue
  echo "app/user.py:$line:1: the library has no $name"
  code=1
done <app/user.py
exit $code
"#;

pub const SCRIPTS: [(&str, &str); 2] = [("unit.sh", UNIT), ("types.sh", TYPES)];

/// Whether the settings have the real `unit` gate, or one that always passes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rigour {
    Strict,
    Lax,
}

impl Rigour {
    pub fn of(files: &Files) -> Self {
        if files[SETTINGS].contains(Check::Unit.command()) { Self::Strict } else { Self::Lax }
    }

    pub fn command(self, check: Check) -> &'static str {
        if (self, check) == (Self::Lax, Check::Unit) { "true" } else { check.command() }
    }

    /// These settings, with this rigour.
    pub fn imposed_on(self, files: &Files) -> String {
        let run = |rigour: Self| format!("run = {:?}", rigour.command(Check::Unit));
        files[SETTINGS].replace(&run(Self::of(files)), &run(self))
    }
}

/// What differs between the seeds' projects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub has_submodule: bool,
    /// Stop leaves slow checks to the background.
    pub releases: bool,
    /// The checker and two gates start after an edit.
    pub starts_early: bool,
    /// A test of the `unit` gate that failed when the turn began does not block.
    pub allows_known: bool,
}

impl Variant {
    fn settings(self) -> String {
        let gate = |check: Check, more: &str| {
            format!("[gate.{}]\nrun = {:?}\n{more}\n", check.name(), check.command())
        };
        let known = if self.allows_known { "allow" } else { "block" };
        let early = format!("early = {}", self.starts_early);
        [
            "detect = false\n[guard]\nweakening = \"off\"\n".to_owned(),
            format!("[edit]\nwait = {:?}\n", if self.starts_early { "1m" } else { "all" }),
            format!("[stop]\nmax-blocks = {MAX_BLOCKS}\nmax-idle-blocks = {MAX_IDLE_BLOCKS}\n"),
            format!("wait = {:?}\n", if self.releases { "100ms" } else { "all" }),
            format!("known-failures = {known:?}\n"),
            "[lang.python]\nfix = []\ncheck = [\"types\"]\n".to_owned(),
            format!("[tool.types]\ncommand = {:?}\nscope = \"project\"\n", Check::Types.command()),
            gate(Check::Unit, &format!("files = [\"src/\"]\n{early}")),
            gate(Check::Piped, "files = [\"api/\"]\nlock = \"database\""),
            gate(Check::Build, "files = [\"web/\"]"),
            gate(Check::EndToEnd, &format!("files = [\"e2e/\"]\nafter = [\"build\"]\n{early}")),
            gate(Check::Local, "files = [\"local.cfg\"]\ncache = false\non = [\"stop\"]"),
            gate(Check::Installed, "files = [\"node_modules/\"]\non = [\"stop\"]"),
            gate(Check::Generated, &format!("files = [\"gen/\"]\non = [\"stop\"]\n{early}")),
            gate(Check::Core, "files = [\"libs/core/\"]\non = [\"stop\"]\nlock = \"database\""),
        ]
        .concat()
    }
}

/// Repositories to copy, since making one for each seed would cost as much as many turns.
#[derive(Default)]
pub struct Templates(Mutex<BTreeMap<Variant, Sandbox>>);

impl Templates {
    pub fn root(&self, variant: Variant) -> PathBuf {
        self.0.lock().unwrap().entry(variant).or_insert_with(|| template(variant)).root.clone()
    }
}

/// It is green on `main`. The branch `other` has no package, and fails a gate.
fn template(variant: Variant) -> Sandbox {
    let project = Sandbox::without_git().with_config(&variant.settings());
    project.git(&["init", "-q", "-b", "main", "--template="]);
    project.git(&["config", "maintenance.auto", "false"]);
    project.write(".gitignore", format!("dist/\ngen/\nnode_modules/\n{IGNORED}\n"));
    for (path, text) in SCRIPTS {
        project.write(path, text);
    }
    for path in PLAIN.into_iter().chain([CALLER, IGNORED, INSTALLED, GENERATED, PACKAGES[0].value])
    {
        project.write(path, texts(path)[0][0]);
    }
    let gate = format!("[gate.package]\nrun = {:?}\n", Check::Package.command());
    project.write(PACKAGES[0].settings, format!("detect = false\n{gate}"));
    if variant.has_submodule {
        project.write("../core/value.txt", texts(IN_SUBMODULE)[0][0]);
        let line = "cd ../core && git init -q && git add -A && git commit -qm Start";
        assert_eq!(project.shell(line).code, 0);
        let allow = "protocol.file.allow=always";
        project.git(&["-c", allow, "submodule", "-q", "add", "../core", "libs/core"]);
    }
    project.commit();
    project.git(&["switch", "-qc", "other"]);
    project.git(&["rm", "-qr", "pkg"]);
    project.write("api/spec.txt", texts("api/spec.txt")[1][0]);
    project.commit();
    project.git(&["switch", "-q", "main"]);
    project
}
