//! Whatever a tool prints, reading it neither panics nor empties the file.

use std::path::{Path, PathBuf};

use super::{Said, findings, interpret};
use crate::catalog::{self, CommandLine, TOOLS};
use crate::engine::invoke::Refusal;
use crate::model::Deadline;
use crate::plan::Tool;
use crate::sys::process::{Exit, Output};

/// Shaped like what the tools print, so that their mutations get far into the parsers.
const SAMPLES: &[&str] = &[
    "a.py:1:2: E1 text\n",
    "a.yml:1:1: [error] twice (key-duplicates)\r\n",
    "a.sh:2:6: note: text [SC2086]\n",
    "a.ts(2,14): error TS2322: text\n",
    "::error title=lint/a,file=a.js,line=2,endLine=2,col=3,endColumn=4::text\n",
    "error: text\n --> <stdin>:2:8\n",
    "<standard input>:3:6: expected name\n",
    "\x1b[0mconst a = 'é';\n\x1b[0m",
    "--- a\n+++ b\n@@ -1 +1 @@\n",
    r#"[{"messages":[{"ruleId":"a","severity":2,"line":1,"message":"b"}],"output":"c"}]"#,
    r#"[{"messages":[{"fatal":true,"line":1,"column":-1}],"output":" "}]"#,
    "\u{feff} \n",
];
const SPLINTERS: &[&[u8]] =
    &[b":", b"\n", b"\r", b"\0", b"\xff", b"\xc3", b"../", b"99999999999999999999999", b"\x1b["];

/// A built-in tool that is not installed.
pub fn tool(name: &str) -> Tool {
    let dir = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    Tool {
        name: name.to_owned(),
        spec: catalog::tool(name).unwrap().spec().clone(),
        evidence: String::new(),
        program: None,
        dir: dir.clone(),
        bins: Vec::new(),
        chosen_in: <_>::default(),
        root: dir,
    }
}

fn noise(random: &mut fastrand::Rng) -> Vec<u8> {
    let samples = (0..random.usize(..3)).map(|_| SAMPLES[random.usize(..SAMPLES.len())]);
    let mut bytes = samples.collect::<String>().into_bytes();
    for _ in 0..random.usize(..3) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..4));
        let splinter = SPLINTERS[random.usize(..SPLINTERS.len())];
        bytes.splice(start..end, splinter.repeat(if random.u8(..) < 16 { 900 } else { 1 }));
    }
    bytes
}

#[test]
fn no_output_panics_or_empties_the_file() {
    let mut random = fastrand::Rng::with_seed(3);
    let file = Path::new("/project/a.txt");
    let (mut found, mut syntax_errors, mut troubles) = (0, 0, 0);
    for mut tool in TOOLS.iter().map(|entry| tool(entry.name)) {
        // These would start a second run.
        let spec = std::sync::Arc::make_mut(&mut tool.spec);
        (spec.check_command, spec.report_command) = <(CommandLine, _)>::default();
        for _ in 0..150 {
            let exit = Exit::Code([0, 0, 1, 1, 1, 2, 101, 127, -1][random.usize(..9)]);
            let (stdout, stderr) = (noise(&mut random).into(), noise(&mut random).into());
            let output = Output { exit, stdout, stderr };
            findings(&tool, exit, &output.stdout.text(), false);
            let rewrites = random.bool();
            let rewritten = (rewrites && !tool.spec.stdin).then(|| noise(&mut random));
            let (given, input, deadline) = (file, "a = 1\n", Deadline::never());
            let said =
                Said { tool: &tool, file, given, input, rewrites, output, rewritten, deadline };
            match interpret(said) {
                Ok(proposal) => {
                    assert_ne!(proposal.text.trim_start_matches('\u{feff}').trim(), "");
                    assert!(rewrites || proposal.text == input || tool.name.starts_with("eslint"));
                    assert!(proposal.findings.iter().all(|at| at.path == file), "{proposal:?}");
                    assert!(proposal.findings.iter().all(|at| at.message.len() < 1000));
                    found += proposal.findings.len();
                }
                Err(Refusal::Syntax(error)) => {
                    assert!(error.path == file && !error.message.is_empty(), "{error:?}");
                    syntax_errors += 1;
                }
                Err(Refusal::Trouble(trouble)) => {
                    assert!(trouble.message.len() < 1000, "{trouble:?}");
                    troubles += 1;
                }
            }
        }
    }
    assert!(found.min(syntax_errors).min(troubles) > 100, "{found} {syntax_errors} {troubles}");
}
