//! Finds what would lead a gate out of a separate checkout, to the person's files or builds.

use std::path::Path;

use super::products;
use crate::base::model::text::pattern;
use crate::base::shell::{self, listed};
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
        r#"((?:CARGO_TARGET_DIR|--target-dir)[ :?=]+|[ =])["']?(/|~/|\$[{(]?HOME[})]?/)([^\s"';)]+)"#
    );
    let shared = outside.captures_iter(&text).find_map(|found| {
        let (_, [before, start, rest]) = found.extract();
        let path =
            if start == "/" { Path::new("/").join(rest) } else { std::env::home_dir()?.join(rest) };
        (before.len() > 1 || products::is_build_tree(&path)).then_some(path)
    });
    if let Some(path) = shared {
        return Some(format!("gate {name:?} builds in {}, as the work tree does", path.display()));
    }

    let environment = Environment::at(&relocation.to, &gate.dir);
    let has_own_python = environment.bins().iter().any(|bin| python::around(bin).is_some());
    let steps = tasks::steps_of_line(&gate.run, &[], &gate.dir, &relocation.to);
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
