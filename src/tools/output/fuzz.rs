//! Whatever a tool prints, reading it neither panics nor empties the file.

use std::path::{Path, PathBuf};

use super::messages::findings;
use super::patterns::matches;
use super::transcript::{Reading, Transcript};
use crate::base::sys::process::{Exit, Output};
use crate::project::catalog::{self, TOOLS};
use crate::tools::Tool;
use crate::tools::outcome::ToolError;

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
    r#"{"runs":[{"results":[{"ruleIndex":9,"message":{"text":"a"},"locations":[{}]}]}]}"#,
    "<checkstyle><file name='a'><error line='1' message='a&amp;'/></file></checkstyle>",
    "\u{feff} \n",
];
const SPLINTERS: &[&[u8]] =
    &[b":", b"\n", b"\r", b"\0", b"\xff", b"\xc3", b"../", b"99999999999999999999999", b"\x1b["];

/// A built-in tool that is not installed.
fn tool(name: &str) -> Tool {
    let dir = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    Tool {
        name: name.to_owned(),
        spec: catalog::tool(name).unwrap().spec().clone(),
        dir: dir.clone(),
        root: dir,
        ..Tool::default()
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
    let (mut found, mut syntax_errors, mut problems) = (0, 0, 0);
    for tool in TOOLS.iter().map(|entry| tool(entry.name)) {
        for _ in 0..150 {
            let exit = Exit::Code([0, 0, 1, 1, 1, 2, 101, 127, -1][random.usize(..9)]);
            let (stdout, stderr) = (noise(&mut random).into(), noise(&mut random).into());
            let output = Output { exit, stdout, stderr };
            findings(&tool, exit, &output.stdout.text(), false);
            let rewrites = random.bool();
            let rewritten = (rewrites && !tool.spec.stdin).then(|| noise(&mut random));
            let (given, input) = (file, "a = 1\n");
            let run = Transcript { tool: &tool, file, given, input, rewrites, output, rewritten };
            match super::read(run) {
                Ok(Reading { revision: proposal, .. }) => {
                    assert_ne!(proposal.text.trim_start_matches('\u{feff}').trim(), "");
                    assert!(rewrites || proposal.text == input || tool.name.starts_with("eslint"));
                    assert!(proposal.findings.iter().all(|at| at.path == file), "{proposal:?}");
                    assert!(proposal.findings.iter().all(|at| at.message.len() < 1000));
                    found += proposal.findings.len();
                }
                Err(ToolError::Syntax(error)) => {
                    assert!(error.path == file && !error.message.is_empty(), "{error:?}");
                    syntax_errors += 1;
                }
                Err(ToolError::Problem(problem)) => {
                    assert!(problem.message.len() < 1000, "{problem:?}");
                    problems += 1;
                }
            }
        }
    }
    assert!(found.min(syntax_errors).min(problems) > 100, "{found} {syntax_errors} {problems}");
}

#[test]
fn warnings_count_only_when_nothing_is_worse() {
    let tool = tool("yamllint");
    let lines = |messages: &str| -> Vec<usize> {
        let found = matches(&tool, &tool.spec.finding_patterns, messages);
        found.iter().map(|finding| finding.line).collect()
    };
    let warning = "a.yml:1:1: [warning] no start (document-start)\r\n";
    assert_eq!(lines(warning), [1]);
    assert_eq!(lines(&format!("{warning}a.yml:2:1: [error] twice (key-duplicates)\r\n")), [2]);
}
