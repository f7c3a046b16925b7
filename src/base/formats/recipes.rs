//! Makefiles and justfiles, as far as they can be read without running anything.

use std::collections::BTreeMap;

/// Variables can double a line at each step.
const LONGEST_LINE: usize = 4000;
const EXPANSION_DEPTH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Make,
    Just,
}

impl Dialect {
    pub fn of(file_name: &str) -> Self {
        if file_name.to_lowercase().ends_with("justfile") { Self::Just } else { Self::Make }
    }

    /// The names of its file, in the order in which they are looked for.
    pub const fn file_names(self) -> [&'static str; 3] {
        match self {
            Self::Make => ["GNUmakefile", "makefile", "Makefile"],
            Self::Just => ["justfile", "Justfile", ".justfile"],
        }
    }
}

pub struct RecipeFile {
    /// In the order of the file. A target may have several.
    pub recipes: Vec<Recipe>,
    variables: BTreeMap<String, Variable>,
    dialect: Dialect,
}

#[derive(Default)]
pub struct Recipe {
    /// Of its heading, counted from 1.
    pub line: usize,
    pub targets: Vec<String>,
    /// The recipes or files that come before it.
    pub needs: Vec<String>,
    /// Each with the number of its first line, continuations joined, and `@`, `-` or `+` still
    /// in front. Variables are not filled in.
    pub commands: Vec<(usize, String)>,
    /// It is written with `::`, so other recipes of its target run as well.
    pub is_one_of_several: bool,
    /// It has a parameter without a default.
    pub needs_arguments: bool,
}

#[derive(Default)]
struct Variable {
    value: String,
    is_conditional: bool,
}

impl RecipeFile {
    pub fn parse(text: &str, dialect: Dialect) -> Self {
        let mut file = Self { recipes: Vec::new(), variables: BTreeMap::new(), dialect };
        let (mut conditions, mut in_recipe, mut in_define) = (0_usize, false, false);
        for (number, line) in joined_lines(text) {
            let content = line.split(" #").next().unwrap_or(&line).trim();
            let word = content.split([' ', '\t', '(']).next().unwrap_or_default();
            let is_directive = dialect == Dialect::Make && !(in_recipe && line.starts_with('\t'));
            match word {
                _ if in_define => in_define = word != "endef",
                "define" if is_directive => in_define = true,
                "ifeq" | "ifneq" | "ifdef" | "ifndef" if is_directive => conditions += 1,
                "endif" if is_directive => conditions = conditions.saturating_sub(1),
                "else" if is_directive => {}
                _ if in_recipe && line.starts_with([' ', '\t']) => {
                    if let Some(recipe) = file.recipes.last_mut() {
                        recipe.commands.push((number, content.to_owned()));
                    }
                }
                _ if file.assign(content, conditions > 0) => in_recipe = false,
                _ => {
                    let recipe = Recipe::from_heading(number, content, dialect);
                    in_recipe = recipe.is_some();
                    file.recipes.extend(recipe);
                }
            }
        }
        file
    }

    /// Fills in the file's own variables, each with the last value that it is given.
    pub fn expand(&self, text: &str) -> String {
        self.fill(text, |_| true)
    }

    /// The same, except for variables whose value depends on a condition.
    pub fn expand_certain(&self, text: &str) -> String {
        self.fill(text, |variable| !variable.is_conditional)
    }

    fn fill(&self, text: &str, is_wanted: impl Fn(&Variable) -> bool) -> String {
        let mark = if self.dialect == Dialect::Make { "$" } else { "{{" };
        let once = |text: String| {
            let mut parts = text.split(mark);
            let mut filled = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let reference = match self.dialect {
                    Dialect::Make => {
                        part.strip_prefix(['(', '{']).and_then(|it| it.split_once([')', '}']))
                    }
                    Dialect::Just => part.split_once("}}"),
                };
                match reference
                    .and_then(|(name, rest)| Some((self.variables.get(name.trim())?, rest)))
                {
                    Some((variable, rest))
                        if is_wanted(variable)
                            && filled.len() + variable.value.len() < LONGEST_LINE =>
                    {
                        filled.extend([&variable.value, rest]);
                    }
                    _ => filled.extend([mark, part]),
                }
            }
            filled
        };
        (0..EXPANSION_DEPTH).fold(text.to_owned(), |text, _| once(text))
    }

    /// Whether the line is an assignment.
    fn assign(&mut self, line: &str, is_conditional: bool) -> bool {
        let sign = if self.dialect == Dialect::Make { "=" } else { ":=" };
        let Some((head, value)) = line.split_once(sign) else { return false };
        let name = head.trim_end_matches([':', '?', '+', '!', ' ', '\t']);
        if name.contains(':') {
            return false;
        }
        let name = name.trim_start_matches("export ").trim_start_matches("override ").trim();
        let value = match self.dialect {
            Dialect::Make => Some(value.trim()).filter(|_| !head.ends_with('!')),
            Dialect::Just => plain_string(value.trim()),
        };
        let is_settled = head.ends_with('?') && self.variables.contains_key(name);
        if let Some(value) = value.filter(|_| !is_settled) {
            let variable = self.variables.entry(name.to_owned()).or_default();
            if !head.ends_with('+') {
                *variable = Variable::default();
            }
            variable.value.extend([if variable.value.is_empty() { "" } else { " " }, value]);
            variable.is_conditional |= is_conditional;
        }
        true
    }
}

impl Recipe {
    fn from_heading(line: usize, text: &str, dialect: Dialect) -> Option<Self> {
        // In a justfile this starts an attribute, such as `[doc("a: b")]`.
        let (head, rest) = text.split_once(':').filter(|_| !text.starts_with('['))?;
        let (needs, command) = rest.split_once(';').unwrap_or((rest, ""));
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let mut recipe = Self {
            line,
            targets: words(head.trim_start_matches('@')),
            // With `=`, the line gives the target a variable of its own.
            needs: if needs.contains('=') {
                Vec::new()
            } else {
                words(needs.trim_start_matches(':'))
            },
            is_one_of_several: rest.starts_with(':'),
            ..Self::default()
        };
        recipe.needs.retain(|need| !["|", "&&"].contains(&need.as_str()));
        recipe.commands.extend((!command.trim().is_empty()).then(|| (line, command.trim().into())));
        if dialect == Dialect::Just {
            let parameters = recipe.targets.split_off(recipe.targets.len().min(1));
            let mut before_defaults = parameters.iter().take_while(|word| !word.contains('='));
            recipe.needs_arguments = before_defaults.any(|word| !word.starts_with('*'));
        }
        Some(recipe)
    }
}

/// The lines that are neither blank nor a comment, with those that end in `\` joined to the next.
fn joined_lines(text: &str) -> Vec<(usize, String)> {
    let mut joined: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim_end)) {
        match joined.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, last)) => last.replace_range(last.len() - 1.., &format!(" {}", line.trim())),
            None if line.is_empty() || line.trim_start().starts_with('#') => {}
            None => joined.push((number, line.to_owned())),
        }
    }
    joined
}

/// The text of a quoted string. Any other expression has a value that only `just` can work out.
fn plain_string(expression: &str) -> Option<&str> {
    let inside = |quote| {
        expression.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote))
    };
    inside('"').or_else(|| inside('\''))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_makefile_gives_its_recipes_and_variables() {
        let text = "SRC ?= a\r\nSRC += $(B)\r\nB := b\r\nifdef X\r\n  BIN = x/\r\nendif\r\n\
                    define HELP\r\nusage: make\r\nendef\r\n\
                    lint all:: deps | dir # why\r\n\t@$(BIN)mypy \\\r\n\t${SRC}\r\n\r\n\ttrue\r\n";
        let file = RecipeFile::parse(text, Dialect::Make);
        let [recipe] = &file.recipes[..] else { panic!("{} recipes", file.recipes.len()) };
        assert_eq!(
            (recipe.targets.join(" "), recipe.needs.join(" ")),
            ("lint all".into(), "deps dir".into())
        );
        assert!(recipe.is_one_of_several);
        assert_eq!(recipe.commands.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [11, 14]);
        assert_eq!(file.expand(&recipe.commands[0].1), "@x/mypy  a b");
        assert_eq!(file.expand_certain(&recipe.commands[0].1), "@$(BIN)mypy  a b");
    }

    #[test]
    fn a_justfile_gives_its_recipes_and_plain_strings() {
        let text = "src := 'a'\nnow := `date`\n[doc('a: b')]\n@test *more: build\n  t {{ src }} {{now}}\nship to:\n";
        let file = RecipeFile::parse(text, Dialect::Just);
        let [test, ship] = &file.recipes[..] else { panic!("{} recipes", file.recipes.len()) };
        assert_eq!((&test.targets[..], test.needs_arguments), (&["test".to_owned()][..], false));
        assert_eq!(file.expand(&test.commands[0].1), "t a {{now}}");
        assert!(ship.needs_arguments);
    }
}
