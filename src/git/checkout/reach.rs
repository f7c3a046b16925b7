//! Finds what would lead a gate out of a separate checkout, to the person's files or builds.

use std::path::PathBuf;

use super::products;
use crate::base::model::text::pattern;
use crate::base::shell::{self, listed};
use crate::base::sys::{fs, paths};
use crate::project::config::Gate;
use crate::project::environment::relocation::Relocation;
use crate::project::environment::{Environment, python};
use crate::project::tasks::{self, GateText};

/// The cause, as the end of a sentence.
pub fn beyond_checkout(relocation: &Relocation, gate: &Gate) -> Option<String> {
    let (GateText(text), name) = (GateText::read(&gate.run, &gate.dir), &gate.name);
    if [&*text].into_iter().chain(text.split([' ', ')'])).any(|it| relocation.in_text(it).is_some())
    {
        return Some(format!("gate {name:?} names the work tree by its full path"));
    }
    let outside = pattern!(
        r#"((?:CARGO_TARGET_DIR|--target-dir)[ :?=]+|[ =])["']?(/|[A-Za-z]:[/\\]|~/|\$[{(]?HOME[})]?/)([^\s"';)]+)"#
    );
    let shared = outside.captures_iter(&text).find_map(|found| {
        let (_, [before, start, rest]) = found.extract();
        let path = match start.starts_with(['~', '$']) {
            true => std::env::home_dir()?.join(rest),
            false => PathBuf::from(&*paths::native(&format!("{start}{rest}"))),
        };
        (before.len() > 1 || products::is_build_tree(&path)).then_some(path)
    });
    if let Some(path) = shared {
        return Some(format!("gate {name:?} builds in {}, as the work tree does", path.display()));
    }

    let environment = Environment::at(&relocation.to, &gate.dir);
    let has_own_python = environment.bins().iter().any(|bin| python::around(bin).is_some());
    let steps = tasks::steps_of_line(&gate.run, &[], &gate.dir, &relocation.to);
    if let Some(step) = steps.iter().find(|it| uses_outside_python(&it.words, relocation)) {
        return Some(format!(
            "gate {name:?} chooses its own Python environment with `{}`, from which it may import the work tree's code",
            step.words.join(" ")
        ));
    }
    let installs = steps.iter().find(|step| {
        let is_installer = |program: &str| {
            listed("mvn mvnw", program) || listed("pip pip3 uv maturin", program) && !has_own_python
        };
        shell::launched(&step.words).last().is_some_and(|it| is_installer(&it.program))
            && step.words.iter().any(|word| listed("install develop", word))
    })?;
    let command = installs.words.join(" ");
    Some(format!(
        "gate {name:?} installs with `{command}`, which would change the work tree's packages"
    ))
}

/// Only the environment that is active has its editable installs turned to the checkout.
fn uses_outside_python(words: &[String], relocation: &Relocation) -> bool {
    let by_conda = |pair: &[String]| {
        listed("conda mamba micromamba", &shell::program_name(&pair[0])) && pair[1] == "run"
    };
    let leads_back = |file: PathBuf| {
        file.extension().is_some_and(|it| it == "pth" || it == "py" || it == "egg-link")
            && fs::read_text(&file)
                .is_ok_and(|text| text.lines().any(|it| relocation.in_text(it).is_some()))
    };
    let program = shell::innermost(words).into_iter().chain(words.first());
    let paths =
        program.filter_map(|word| match word.strip_prefix("~/").or(word.strip_prefix("$HOME/")) {
            Some(rest) => Some(std::env::home_dir()?.join(rest)),
            None => Some(PathBuf::from(word)).filter(|it| it.is_absolute()),
        });
    let sites = paths.filter_map(|it| Some(python::site_folders(python::around(it.parent()?)?)));
    words.windows(2).any(by_conda)
        || sites.flatten().flat_map(|it| fs::children(&it)).any(leads_back)
}
