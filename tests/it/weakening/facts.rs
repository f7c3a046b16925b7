//! Facts first: the first edit of each existing file is denied once.

use super::{before_edit, before_write, reason};
use crate::support::{Sandbox, assert_has, assert_lacks};

const ON: &str = "guard.facts-first = true\n";

fn project(config: &str, files: &[(&str, &str)]) -> Sandbox {
    let project = Sandbox::new().with_config(config);
    files.iter().for_each(|(path, text)| project.write(path, text));
    project.commit();
    project
}

#[test]
fn the_first_edit_gets_importers_tests_and_commits_and_the_retry_passes() {
    let mut project = project(
        ON,
        &[
            ("app/calc.py", "RATE = 1\n"),
            ("app/cli.py", "from app.calc import RATE\n"),
            ("app/other.py", "# import calc\nprint('calc')\ncalc = 1\nimport calculus\n"),
            ("tests/test_rates.py", "from app import calc\n"),
            ("tests/test_calc.py", "\n"),
            ("tests/test_calculus.py", "\n"),
        ],
    );
    let edit = |project: &Sandbox| before_edit(project, "app/calc.py", "1", "2");
    let facts = reason(&edit(&project), "deny");
    assert_has(&facts, "first edit of app/calc.py in this conversation.\n");
    assert_has(&facts, "Imported by (matched by name): app/cli.py\n");
    assert_has(&facts, "Tests: tests/test_calc.py, tests/test_rates.py\n");
    assert_has(&facts, &project.git(&["log", "--format=Last commits:%n  %h %as %s"]));
    assert_has(&facts, "Say what this change affects");
    edit(&project).assert_silent();

    project.prompt();
    edit(&project).assert_silent();
    assert_has(&reason(&before_write(&project, "app/cli.py", ""), "deny"), "app/cli.py");
    project.session = "another".into();
    assert_eq!(reason(&edit(&project), "deny"), facts);
}

#[test]
fn importers_are_found_in_other_languages() {
    let project = project(
        ON,
        &[
            ("web/sum/index.ts", "\n"),
            ("web/page.tsx", "import {\n  add,\n} from \"./sum\";\n"),
            ("web/old.js", "const { add } = require('./sum/index.js');\n"),
            ("web/not.ts", "import { sum } from \"./other\";\n"),
            ("src/parse.rs", "\n"),
            ("src/lib.rs", "pub mod parse;\n"),
            ("src/run.rs", "fn run() { crate::parse::all(); }\n"),
            ("store/disk.go", "package store\n"),
            ("main.go", "import (\n\t\"example.com/app/store\"\n)\n"),
        ],
    );
    for (file, importers) in [
        ("web/sum/index.ts", "web/old.js, web/page.tsx"),
        ("src/parse.rs", "src/lib.rs, src/run.rs"),
        ("store/disk.go", "main.go"),
    ] {
        let facts = reason(&before_write(&project, file, ""), "deny");
        assert_has(&facts, &format!("name): {importers}\nTests: none found\n"));
    }
}

#[test]
fn it_is_off_by_default() {
    before_write(&project("", &[("calc.py", "\n")]), "calc.py", "").assert_silent();
}

#[test]
fn new_files_and_files_elsewhere_pass() {
    let project = project(ON, &[]);
    before_write(&project, "new.txt", "1").assert_silent();
    project.write("new.txt", "1");
    before_edit(&project, "new.txt", "1", "2").assert_silent();
    project.write("../elsewhere.txt", "1");
    before_edit(&project, "../elsewhere.txt", "1", "2").assert_silent();
}

#[test]
fn where_the_denial_cannot_be_remembered_there_is_none() {
    let project = project(ON, &[("calc.py", "\n")]);
    std::fs::write(&project.state, "not a folder").unwrap();
    before_write(&project, "calc.py", "").assert_silent();
}

#[test]
fn many_importers_are_counted_and_secrets_masked() {
    let project = project(ON, &[(".env", "API_KEY=Zq81Zq81Zq81\n"), ("-calc.js", "\n")]);
    (0..30).for_each(|n| project.write(&format!("user{n}.js"), "import './-calc.js';\n"));
    project.write("-calc.js", "\n\n");
    project.git(&["commit", "-qam", "Use Zq81Zq81Zq81"]);
    let facts = reason(&before_write(&project, "-calc.js", ""), "deny");
    assert_has(&facts, ", and 20 more\n");
    assert_has(&facts, "Use [masked]");
    assert_lacks(&facts, "Zq81");
}
