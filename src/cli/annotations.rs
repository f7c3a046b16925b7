//! A report as GitHub Actions workflow commands, for `check --format github`.

use super::json;
use crate::base::model::{ProblemKind, lines, text};
use crate::base::sys::fs::relative;
use crate::checks::{Report, wording};

pub fn render(report: &Report) -> String {
    let mut commands = String::new();
    let mut error = |properties: &[(&str, &str)], message: &str| {
        let given = properties.iter().filter(|(name, value)| *value != "0" || *name == "file");
        let escape_property = |value: &str| escape(value).replace(':', "%3A").replace(',', "%2C");
        let properties: Vec<_> =
            given.map(|(name, value)| format!("{name}={}", escape_property(value))).collect();
        commands.push_str(&format!("::error {}::{}\n", properties.join(","), escape(message)));
    };
    for file in &report.files {
        let name = relative(&file.path, &report.root);
        if let Some(fix) = &file.fix {
            let changes = lines::changes(&fix.before, &fix.after);
            let line = changes.first().map_or(1, |hunk| hunk.old.start + 1).to_string();
            let diff = json::diff(&name, fix);
            let message = format!("Run `editgate fix`.\n{}", text::head(&diff, 3_000));
            error(&[("file", &name), ("line", &line), ("title", &fix.tools.join(", "))], &message);
        }
        for finding in &file.findings {
            let title = format!("{} {}", finding.tool, finding.rule).trim_end().to_owned();
            let (line, column) = (finding.line.to_string(), finding.column.to_string());
            let place = [("file", &*name), ("line", &line), ("col", &column), ("title", &title)];
            error(&place, &finding.message);
        }
    }
    for gate in report.gates() {
        if let Some(failure) = wording::describe(gate, &report.root, 3_000) {
            error(&[("title", &format!("Gate {}", gate.name))], &failure);
        }
    }
    for problem in report.all_problems().filter(|problem| problem.kind != ProblemKind::Advice) {
        error(&[("title", "Not checked")], &problem.message);
    }
    commands
}

fn escape(value: &str) -> String {
    text::plain(value).replace('%', "%25").replace('\n', "%0A")
}
