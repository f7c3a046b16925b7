//! After any change, a worker gives the same bytes and findings as the command line.

use std::fs::File;

use super::{create, install, project, the_worker, workers};
use crate::support::{Sandbox, assert_has, toolbox};

const COLD: &[(&str, &str)] = &[("EDITGATE_WORKERS", "0")];

#[derive(Clone, Copy, Debug)]
enum Step {
    Write(&'static str, &'static str),
    /// Replaces a word with one of the same length, and puts the file's time back.
    Swap(&'static str, &'static str, &'static str),
    Remove(&'static str),
    Install(&'static str, &'static str),
}
use Step::{Install, Remove, Swap, Write};

fn apply(sandbox: &Sandbox, step: Step) {
    match step {
        Write(path, text) => sandbox.write(path, text),
        Swap(path, old, new) => {
            let modified = sandbox.path(path).metadata().unwrap().modified().unwrap();
            sandbox.write(path, sandbox.read(path).replace(old, new));
            let file = File::options().write(true).open(sandbox.path(path)).unwrap();
            file.set_modified(modified).unwrap();
        }
        Remove(path) => std::fs::remove_file(sandbox.path(path)).unwrap(),
        Install(set, package) => install(sandbox, set, package),
    }
}

/// Makes the changes in a seeded order. Every step has to alter the result, or it proves nothing.
fn compare(sandbox: &Sandbox, seed: u64, (path, text): (&str, &str), changes: &[&[Step]]) {
    let mut changes = changes.to_vec();
    fastrand::Rng::with_seed(seed).shuffle(&mut changes);
    let mut previous = create(sandbox, path, text, &[]);
    for step in changes.concat() {
        assert!(the_worker(sandbox).runs > 0, "the worker was not used before {step:?}");
        apply(sandbox, step);
        let warm = create(sandbox, path, text, &[]);
        assert_eq!(warm, create(sandbox, path, text, COLD), "after {step:?}");
        assert_ne!(warm, previous, "{step:?} changed nothing");
        previous = warm;
    }
}

const SCRIPT: (&str, &str) = (
    "src/deep/a.js",
    "function f(){let s='NAME é😀';g(x=>x,{a:1},aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa,\
     bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb)}\r\n",
);

fn prettier_project(set: &str) -> Sandbox {
    let sandbox = project("[lang.javascript]\nfix = ['prettier']");
    install(&sandbox, set, "prettier");
    let plugin = "const { babel } = require('prettier/parser-babel').parsers;
        exports.parsers = { babel: { ...babel, preprocess: (text) => text.replace('NAME', 'one') } };";
    sandbox.write("node_modules/renamer/index.js", plugin);
    sandbox.write("style.cjs", "module.exports = { singleQuote: !1 };");
    let config = "module.exports = { ...require('./style.cjs'), semi: !0, plugins: [require.resolve('renamer')] };";
    sandbox.write("prettier.config.cjs", config);
    sandbox
}

#[test]
#[ignore = "needs real tools"]
fn prettier_3_follows_every_change() {
    let changes: &[&[Step]] = &[
        &[Swap("prettier.config.cjs", "!0", "!1")],
        &[Swap("style.cjs", "!1", "!0")],
        &[Swap("node_modules/renamer/index.js", "one", "two")],
        &[Write(".editorconfig", "[*]\nindent_size = 3\n")],
        &[Write(".prettierignore", "deep/\n"), Swap(".prettierignore", "deep", "peed")],
        &[
            Write("src/package.json", r#"{"prettier":{"useTabs":true}}"#),
            Remove("src/package.json"),
        ],
        &[Install("node-previous", "prettier"), Install("node", "prettier")],
    ];
    compare(&prettier_project("node"), 1, SCRIPT, changes);
}

#[test]
#[ignore = "needs real tools"]
fn prettier_2_follows_changes_that_leave_no_trace_in_file_times() {
    let sandbox = prettier_project("node-previous");
    // As if everything happened within one tick of the file system's clock.
    let stopped_clock = "const fs = require('fs'), { statSync } = fs;
        fs.statSync = (...args) => {
          const stats = statSync(...args);
          return stats && Object.assign(stats, { mtimeMs: 9e12, ctimeMs: 9e12 });
        };";
    sandbox.write("clock.cjs", stopped_clock);
    let preload = format!("--require {:?}", sandbox.path("clock.cjs"));
    let changes: &[&[Step]] = &[
        &[Swap("style.cjs", "!1", "!0")],
        &[Swap("node_modules/renamer/index.js", "one", "two")],
        &[Write("src/deep/.prettierrc", "useTabs: true"), Remove("src/deep/.prettierrc")],
    ];
    compare(&sandbox.with_env("NODE_OPTIONS", preload), 2, SCRIPT, changes);
}

/// A project whose one rule of its own reports what the expression `message` gives.
fn eslint_project(set: &str, message: &str) -> Sandbox {
    let sandbox = project("[lang.javascript]\nfix = ['eslint']");
    install(&sandbox, set, "eslint");
    let plugin = format!(
        "const create = (context) => ({{ Program: (node) => context.report({{ node, message: {message} }}) }});
         exports.rules = {{ say: {{ create }} }};"
    );
    sandbox.write("node_modules/sayer/index.js", plugin);
    sandbox.write("rules.mjs", "export default { quotes: [0, 'double'] };");
    let config = "import own from 'sayer'; import rules from './rules.mjs';
        export default [{ plugins: { own }, rules: { ...rules, 'own/say': 2, 'no-undef': 0 } }];";
    sandbox.write("eslint.config.mjs", config);
    sandbox
}

#[test]
#[ignore = "needs real tools"]
fn eslint_10_follows_every_change() {
    let version =
        "require(require('fs').realpathSync(process.argv[1]) + '/../../package.json').version";
    let sandbox = eslint_project("node", &format!("'one ' + {version}"));
    let changes: &[&[Step]] = &[
        &[Swap("eslint.config.mjs", "f': 0", "f': 2")],
        &[Swap("rules.mjs", "[0", "[2")],
        &[Swap("node_modules/sayer/index.js", "one", "two")],
        &[
            Write("eslint.config.js", "module.exports = [{ ignores: ['src/'] }];"),
            Remove("eslint.config.js"),
        ],
        &[Install("node-previous", "eslint"), Install("node", "eslint")],
    ];
    compare(&sandbox, 3, SCRIPT, changes);
}

#[test]
#[ignore = "needs real tools"]
fn a_worker_that_looks_into_many_folders_stays_and_the_trace_says_why_it_leaves() {
    // The compiler does so to resolve the imports of a Next.js app.
    let looks = "'missing ' + Array.from({ length: 3000 }, (_, at) => `packages/${at}/index.js`)
        .filter((path) => !require('fs').existsSync(path)).length";
    let sandbox = eslint_project("node", looks);
    for _ in 0..3 {
        assert_has(&create(&sandbox, "a.js", "f();\n", &[]).1, "missing 3000");
    }
    assert_eq!(the_worker(&sandbox).runs, 3);

    apply(&sandbox, Swap("rules.mjs", "[0", "[2"));
    let trace = sandbox.with_env("EDITGATE_LOG", "debug").run(&["check", "a.js"]).stderr;
    assert_has(&trace, "the worker is replaced");
    assert_has(&trace, "rules.mjs has changed");
}

#[test]
#[ignore = "needs real tools"]
fn eslint_9_follows_what_a_plugin_reads_on_another_thread() {
    // eslint-plugin-prettier runs prettier in this way.
    let message = "(exports.word ??= (() => {
        const workerData = new Int32Array(new SharedArrayBuffer(4));
        const { Worker } = require('worker_threads');
        new Worker(__dirname + '/thread.js', { workerData, execArgv: [] }).unref();
        Atomics.wait(workerData, 0, 0);
        return 'number ' + workerData[0];
      })())";
    let sandbox = eslint_project("node-previous", message);
    let thread = "const { workerData } = require('worker_threads');
        workerData[0] = require('fs').readFileSync('number.txt', 'utf8');
        Atomics.notify(workerData, 0);";
    sandbox.write("node_modules/sayer/thread.js", thread);
    sandbox.write("number.txt", "1");
    compare(
        &sandbox,
        4,
        SCRIPT,
        &[&[Swap("number.txt", "1", "2")], &[Swap("rules.mjs", "[0", "[2")]],
    );
}

#[test]
#[ignore = "needs real tools"]
fn an_es_module_that_is_required_is_followed_with_its_imports() {
    let sandbox = prettier_project("node");
    sandbox.write("style.cjs", "module.exports = require('./outer.mjs').default;");
    sandbox.write("outer.mjs", "export { default } from './inner.mjs';");
    sandbox.write("inner.mjs", "export default { singleQuote: !1 };");
    compare(&sandbox, 5, SCRIPT, &[&[Swap("inner.mjs", "!1", "!0")]]);
}

#[test]
#[ignore = "needs real tools"]
fn only_a_variable_that_the_tool_reads_replaces_the_worker() {
    let sandbox = prettier_project("node");
    sandbox.write("style.cjs", "module.exports = { singleQuote: !!process.env.GIT_SINGLE };");
    assert_has(&create(&sandbox, "a.js", "f('a')", &[]).0, "\"a\"");
    create(&sandbox, "a.js", "f('a')", &[("UNRELATED", "1")]);
    assert_eq!(the_worker(&sandbox).runs, 2);
    assert_has(&create(&sandbox, "a.js", "f('a')", &[("GIT_SINGLE", "1")]).0, "'a'");
}

#[test]
#[ignore = "needs real tools"]
fn a_configuration_that_asks_another_program_runs_cold() {
    let sandbox = prettier_project("node");
    let style = "module.exports = JSON.parse(require('child_process').execSync('cat style.txt'));";
    sandbox.write("style.cjs", style);
    for (single, expected) in [(false, "f(\"a\");\n"), (true, "f('a');\n")] {
        sandbox.write("style.txt", format!(r#"{{"singleQuote": {single}}}"#));
        assert_eq!(create(&sandbox, "a.js", "f('a')", &[]).0, expected);
    }
    assert_has(&sandbox.run(&["worker", "status"]).stdout, "starts other programs");

    // Many files still share one process, which is a new one each time.
    (0..6).for_each(|number| sandbox.write(&format!("many/{number}.js"), "f('a');\n"));
    for (single, code) in [(true, 0), (false, 1)] {
        sandbox.write("style.txt", format!(r#"{{"singleQuote": {single}}}"#));
        assert_eq!(sandbox.run(&["check", "many"]).code, code);
        assert_eq!(the_worker(&sandbox).runs, 6);
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_native_add_on_is_harmless_until_it_is_called() {
    let sandbox = prettier_project("node");
    let load = format!(
        "const native = require({:?});",
        toolbox("node").join("node_modules/unrs-resolver")
    );
    for (call, runs_cold) in [("", false), ("native.sync('/', 'a');", true)] {
        sandbox.write("style.cjs", format!("{load}{call}"));
        for _ in 0..2 {
            assert_eq!(create(&sandbox, "a.js", "f('a')", &[]).0, "f(\"a\");\n");
        }
        assert_eq!(the_worker(&sandbox).runs, if runs_cold { 1 } else { 2 });
    }
    assert_has(&sandbox.run(&["worker", "status"]).stdout, "calls native code");
}

#[test]
#[ignore = "needs real tools"]
fn a_native_resolver_stays_warm_until_one_of_its_answers_changes() {
    let sandbox = project("[lang.javascript]\nfix = ['eslint']");
    install(&sandbox, "node", "eslint");
    let config = format!(
        "const resolver = new (require({:?}).ResolverFactory)({{ extensions: ['.js'] }});
         const create = (context) => ({{ ImportDeclaration(node) {{
           if (!resolver.sync(__dirname, node.source.value).path) context.report({{ node, message: 'unresolved' }});
         }} }});
         module.exports = [{{ plugins: {{ own: {{ rules: {{ found: {{ create }} }} }} }}, rules: {{ 'own/found': 2 }} }}];",
        toolbox("node").join("node_modules/unrs-resolver")
    );
    sandbox.write("eslint.config.cjs", config);
    let is_unresolved =
        || create(&sandbox, "a.js", "import './lib/b';\n", &[]).1.contains("unresolved");
    assert!(is_unresolved());
    sandbox.write("lib/b.js", "");
    assert!(!is_unresolved() && !is_unresolved());
    assert_eq!(the_worker(&sandbox).runs, 2);
    std::fs::remove_file(sandbox.path("lib/b.js")).unwrap();
    assert!(is_unresolved());
}

fn follows_types(parser_options: &str) {
    let sandbox = project("[lang.typescript]\nfix = ['eslint']");
    install(&sandbox, "node", "eslint");
    install(&sandbox, "node", "typescript-eslint");
    let config = format!(
        "import ts from 'typescript-eslint';
         export default [ts.configs.base, {{ files: ['**/*.ts'], rules: {{ '@typescript-eslint/no-floating-promises': 2 }},
           languageOptions: {{ parserOptions: {{ {parser_options} }} }} }}];"
    );
    sandbox.write("eslint.config.mjs", config);
    sandbox.write(
        "tsconfig.json",
        r#"{"compilerOptions":{"lib":["es5"],"types":[]},"include":["src"]}"#,
    );
    let [promising, plain] = ["Promise<void>", "boolean"]
        .map(|result| format!("export declare function save(): {result:13};\n"));
    sandbox.write("src/store.ts", &plain);
    let caller = "import { save } from './store';\nsave();\n";
    let floats = |env| create(&sandbox, "src/a.ts", caller, env).1.contains("no-floating-promises");
    let build = || {
        for number in 0..25 {
            sandbox.write(&format!("src/built{number}.d.ts"), "export {};\n");
        }
    };
    build();
    assert!(!floats(&[]));
    let first = the_worker(&sandbox).pid;
    build();
    assert!(!floats(&[]));
    assert_eq!(the_worker(&sandbox).pid, first, "a build wrote the same declarations again");

    sandbox.write("src/store.ts", &promising);
    assert!(floats(&[]) && floats(COLD), "the person changed the imported file");
    create(&sandbox, "src/store.ts", &plain, &[]);
    assert!(!floats(&[]), "the agent changed it back");
    // The finding has editgate lint the file's earlier text too, which is then the last one seen.
    sandbox.agent_writes("src/store.ts", &format!("{promising}save();\n"));
    assert!(floats(&[]), "the compiler kept a text that was never on disk");
    assert_eq!(the_worker(&sandbox).pid, first, "changed sources need no restart");

    sandbox.write("src/ambient.d.ts", "declare function load(): Promise<void>;\n");
    assert_has(&create(&sandbox, "src/a.ts", "load();\n", &[]).1, "no-floating-promises");
}

#[test]
#[ignore = "needs real tools"]
fn type_aware_lint_follows_sources_through_the_project_service() {
    follows_types("projectService: true");
}

#[test]
#[ignore = "needs real tools"]
fn type_aware_lint_follows_sources_through_a_named_project() {
    follows_types("project: './tsconfig.json'");
}

#[test]
#[ignore = "needs real tools"]
fn black_follows_every_change() {
    let sandbox = project("[lang.python]\nfix = ['black']").with_python();
    sandbox.write("pyproject.toml", "[tool.black]\nline-length = 99\n");
    let changes: &[&[Step]] = &[
        &[Swap("pyproject.toml", "99", "20")],
        &[
            Write("src/pyproject.toml", "[tool.black]\nskip-string-normalization = true\n"),
            Write("src/pyproject.toml", "[tool.black]\nforce-exclude = 'a.py'\n"),
            Write("src/pyproject.toml", "[tool.black]\nline-length = 'wide'\n"),
            Remove("src/pyproject.toml"),
        ],
    ];
    compare(&sandbox, 6, ("src/a.py", "call( 'é😀',second_argument )\r\n"), changes);
}

#[test]
#[ignore = "needs real tools"]
fn a_syntax_error_reads_the_same_warm_and_cold_and_keeps_the_worker() {
    let languages =
        "[lang.python]\nfix = ['black']\n[lang.javascript]\nfix = ['eslint', 'prettier']";
    let sandbox = project(languages).with_python().with_node("node");
    sandbox.write("eslint.config.mjs", "export default [{}];");
    for (path, text) in [("a.py", "x = 1\ndef f(:\n"), ("a.js", "x = 1\nf(]\n")] {
        let warm = create(&sandbox, path, text, &[]);
        assert_has(&warm.1, &format!("{path}:2"));
        assert_eq!(warm, create(&sandbox, path, text, COLD));
    }
    assert_eq!(workers(&sandbox).len(), 3);
}
