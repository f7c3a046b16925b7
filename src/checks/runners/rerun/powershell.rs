//! Writes a line for `sh` as one for PowerShell, from version 5.1 on.

use crate::base::shell::{TypedWord, is_assignment};
use crate::project::tasks;

/// `bins` go first on `PATH`. `batch_extension` is given the folders that were entered and a
/// program, and says whether Windows runs that with cmd.exe. `None` for a line that holds more than
/// plain commands, `cd`, `&&` and assignments.
pub fn translated(
    line: &str,
    folder: Option<&str>,
    bins: &[String],
    batch_extension: &dyn Fn(&[String], &str) -> Option<String>,
) -> Option<String> {
    let in_brackets = line.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let links = tasks::chain(in_brackets.unwrap_or(line))?;
    let enter = |folder: &str| format!("cd -LiteralPath {} -ErrorAction Stop", quoted(folder));
    let mut steps = Vec::from_iter(folder.map(enter));
    for bin in bins.iter().rev() {
        steps.push(format!(
            "$env:PATH = (Convert-Path -LiteralPath {}) + ';' + $env:PATH",
            quoted(bin)
        ));
    }
    let mut entered = Vec::new();
    for (at, link) in links.iter().enumerate() {
        let is_last = at + 1 == links.len();
        let words: Vec<&str> = link.words.iter().map(text_of).collect::<Option<_>>()?;
        let (variables, words) = words.split_at(words.iter().position(|it| !is_assignment(it))?);
        // They would stay set for the commands that follow.
        for variable in variables {
            let (name, value) = variable.split_once('=').filter(|_| is_last)?;
            steps.push(format!("$env:{name} = '{}'", doubled_quotes(value)));
        }
        if let ["cd", folder] = words {
            steps.push(enter(folder));
            entered.push((*folder).to_owned());
            continue;
        }
        steps.push(command(words, batch_extension(&entered, words[0]))?);
        if !is_last {
            steps.push("if ($LASTEXITCODE) { exit $LASTEXITCODE }".to_owned());
        }
    }
    Some(match &steps[..] {
        [only] => only.clone(),
        // In a shell of its own, since the agent's would keep the folder and the variables.
        _ => format!("powershell -NoProfile {{ {}; exit $LASTEXITCODE }}", steps.join("; ")),
    })
}

fn text_of(word: &TypedWord) -> Option<&str> {
    let is_quoted =
        word.typed.split('\'').step_by(2).all(|bare| TypedWord::typed(bare).is_literal());
    (word.is_literal() || is_quoted && !word.typed.contains('"')).then_some(&word.text)
}

fn command(words: &[&str], batch_extension: Option<String>) -> Option<String> {
    // Left to itself, PowerShell takes npm's `.ps1`, which its default policy forbids.
    let program = words[0].to_owned() + batch_extension.as_deref().unwrap_or_default();
    let mut typed =
        vec![if is_plain(&program) { program } else { format!("& {}", quoted(&program)) }];
    for word in &words[1..] {
        // Each version of PowerShell passes these on in its own way.
        let has_space = word.contains(' ');
        if word.is_empty() || word.contains('"') || has_space && word.ends_with('\\') {
            return None;
        }
        typed.push(match batch_extension {
            Some(_) if word.contains(['%', '\n']) => return None,
            // PowerShell quotes only a word with a space, and cmd.exe would act on these.
            Some(_) if !has_space && word.contains(['&', '|', '<', '>', '^', '(', ')']) => {
                quoted(&format!("\"{word}\""))
            }
            _ => quoted(word),
        });
    }
    Some(typed.join(" "))
}

fn is_plain(word: &str) -> bool {
    // It would split `-Dtest.single` in two.
    TypedWord::literal(word).typed == word && !(word.starts_with('-') && word.contains(['.', ':']))
}

fn quoted(word: &str) -> String {
    if is_plain(word) { word.to_owned() } else { format!("'{}'", doubled_quotes(word)) }
}

/// PowerShell takes curly quotes for straight ones.
fn doubled_quotes(text: &str) -> String {
    let times = |letter| if "'‘’‚‛".contains(letter) { 2 } else { 1 };
    text.chars().flat_map(|letter| std::iter::repeat_n(letter, times(letter))).collect()
}

#[cfg(test)]
#[test]
fn words_reach_the_program_as_they_are() {
    let is_batch = |_: &[String], name: &str| name.ends_with("jest").then(|| ".cmd".to_owned());
    let of = |line| translated(line, None, &[], &is_batch);
    for (line, expected) in [
        ("pytest -q a.py::b | tail", "pytest -q a.py::b"),
        (".bin/jest -t '^(one|two)$' 'a|b c'", r#".bin/jest.cmd -t '"^(one|two)$"' 'a|b c'"#),
        (r"'my env/t' -Da.b 'it'\''s' 'it’s; $(x)'", "& 'my env/t' '-Da.b' 'it''s' 'it’’s; $(x)'"),
        (
            "(cd 'a b' && make && A='-k x' t)",
            "powershell -NoProfile { cd -LiteralPath 'a b' -ErrorAction Stop; make; \
             if ($LASTEXITCODE) { exit $LASTEXITCODE }; $env:A = '-k x'; t; exit $LASTEXITCODE }",
        ),
    ] {
        assert_eq!(of(line).as_deref(), Some(expected));
    }
    for line in
        ["t $A", "t \"'$A'\"", "t *.py", "t 'a\"b'", "jest -t '%A%'", "a || b", "A=1 a && b"]
    {
        assert_eq!(of(line), None, "{line}");
    }
}
