//! One command with which the project itself runs a tool.

use std::path::{Path, PathBuf};

use super::arguments;
use super::reach::{self, Reach};
use crate::base::shell::{listed, option_values};
use crate::project::catalog::BuiltInTool;
use crate::project::tasks::{GIVEN_FILES, TaskStep};

#[derive(Clone, Debug, Default)]
pub struct OwnCommand {
    pub dir: PathBuf,
    pub options: Vec<String>,
    /// The paths and globs that it runs on. One may be a `$variable`.
    pub operands: Vec<String>,
    /// The folders and files of the Python modules that its options name.
    pub modules: Vec<String>,
}

impl OwnCommand {
    /// `None` if the step does not run this tool.
    pub fn in_step(step: &TaskStep, tool: &BuiltInTool) -> Option<Self> {
        let (words, is_elsewhere) = arguments::after_program(&step.words, tool)?;
        let (options, mut operands) = arguments::split_operands(words, &step.dir);
        if is_elsewhere || !step.is_dir_known {
            operands = vec!["$UNKNOWN".to_owned()];
        }
        let names_module = |pair: &&[String]| tool.evidence().module_options.contains(&pair[0]);
        let places = |pair: &[String]| {
            let path = pair[1].replace('.', "/");
            ["", "src/"].map(|top| [format!("{top}{path}"), format!("{top}{path}.py")])
        };
        let modules = words.windows(2).filter(names_module).flat_map(places).flatten();
        let modules = modules.filter(|path| step.dir.join(path).exists()).collect();
        Some(Self { dir: step.dir.clone(), options, operands, modules })
    }

    pub fn is_given_files(&self) -> bool {
        self.operands.iter().any(|operand| operand == GIVEN_FILES)
    }

    pub fn reach(&self, file: &Path) -> Reach {
        // TypeScript's operands are settings, and only the compiler can tell what those take in.
        let is_settings =
            |operand: &&String| operand.contains("tsconfig") || self.has_option("-b --build");
        let paths = self.operands.iter().filter(|operand| !is_settings(operand));
        let paths: Vec<String> = paths.chain(&self.modules).cloned().collect();
        reach::of_operands(&paths, &self.dir, file)
    }

    /// `names` are separated by spaces.
    pub fn has_option(&self, names: &str) -> bool {
        self.options.iter().any(|option| listed(names, option))
    }

    pub fn value_of(&self, names: &str) -> Option<&str> {
        option_values(&self.options, names).next()
    }
}
