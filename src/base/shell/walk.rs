//! Follows the syntax tree in the order that the shell would, taking every branch.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use brush_parser::ast::{
    self, AndOr, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};
use brush_parser::{Parser, ParserOptions};

use super::args::listed;
use super::marks;
use super::script::{Access, Redirect, ShellScript, Unread, UnreadCause};
use super::skim::{self, DEPTH_LIMIT, HereDocument};
use super::word::Word;

/// Loops, functions and variables can multiply a line. This limits the result, in bytes of words.
const EXPANSION_LIMIT: usize = 8 << 20;
const WORD_COST: usize = 128;
/// A wildcard is matched against the disk.
const GLOB_COST: usize = 8 << 10;

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone, Default)]
pub struct ShellScope {
    pub dir: Option<PathBuf>,
    /// The earlier folders, for `cd -` and `popd`.
    pub trail: Vec<Option<PathBuf>>,
    pub variables: HashMap<String, Rc<[Word]>>,
    pub exported: Vec<(String, String)>,
    pub arguments: Vec<Word>,
    pub runner: Option<String>,
}

/// Methods take the lines on a command's stdin, and return those on its stdout.
#[derive(Default)]
pub struct Walker {
    pub script: ShellScript,
    pub scope: ShellScope,
    pub documents: Vec<HereDocument>,
    functions: HashMap<String, Rc<ast::FunctionBody>>,
    depth: usize,
    spent: usize,
}

/// What the redirections of one command come to.
#[derive(Default)]
struct Streams {
    input: Option<Vec<Word>>,
    /// Each file, and whether stdout goes to it.
    files: Vec<(PathBuf, Access, bool)>,
    /// Stdout goes to a file, which need not be known.
    is_diverted: bool,
}

impl Walker {
    pub fn new(cwd: PathBuf) -> Self {
        Self { scope: ShellScope { dir: Some(cwd), ..ShellScope::default() }, ..Self::default() }
    }

    pub fn finish(mut self, text: String) -> ShellScript {
        if self.spent > EXPANSION_LIMIT {
            self.script.unread = vec![Unread { text: text.clone(), cause: UnreadCause::TooMuch }];
        }
        ShellScript { line: text, ..self.script }
    }

    pub fn source(&mut self, text: &str, input: &[Word]) -> Vec<Word> {
        self.deeper(text, |walker| {
            let program = skim::commands(text, &mut walker.documents).and_then(|code| {
                let mut parser = Parser::new(code.as_bytes(), &ParserOptions::default());
                parser.parse_program().map_err(|_| UnreadCause::Malformed)
            });
            match program {
                Ok(program) => {
                    let lists = program.complete_commands.iter();
                    lists.flat_map(|list| walker.list(list, input)).collect()
                }
                Err(cause) => walker.give_up(text, cause),
            }
        })
    }

    /// Follows `text` one level down, if the limits allow.
    pub fn deeper(&mut self, text: &str, follow: impl FnOnce(&mut Self) -> Vec<Word>) -> Vec<Word> {
        if !self.spend(text.len()) {
            return vec![Word::unknown()];
        }
        if self.depth > DEPTH_LIMIT {
            return self.give_up(text, UnreadCause::TooDeep);
        }
        self.depth += 1;
        let output = follow(self);
        self.depth -= 1;
        output
    }

    pub fn in_subshell(&mut self, follow: impl FnOnce(&mut Self) -> Vec<Word>) -> Vec<Word> {
        let outer = self.scope.clone();
        self.spend(WORD_COST * (outer.variables.len() + outer.trail.len()));
        self.spend_on(&outer.arguments);
        let output = follow(self);
        self.scope = outer;
        output
    }

    pub fn give_up(&mut self, text: &str, cause: UnreadCause) -> Vec<Word> {
        self.script.unread.push(Unread { text: text.to_owned(), cause });
        vec![Word::unknown()]
    }

    /// False once `EXPANSION_LIMIT` is reached.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes + WORD_COST);
        self.spent <= EXPANSION_LIMIT
    }

    pub fn spend_on(&mut self, words: &[Word]) -> bool {
        let cost = |word: &Word| match word.glob.is_some() && word.text.len() > 1 {
            true => GLOB_COST,
            false => WORD_COST,
        };
        self.spend(words.iter().map(|word| word.text.len() + cost(word)).sum())
    }

    /// The hook has the client's environment, as the agent's shell does.
    pub fn variable(&self, name: &str) -> Vec<Word> {
        let inherited = || match name {
            "PWD" => Word::of_path(self.scope.dir.as_deref()),
            "OLDPWD" => Word::of_path(self.scope.trail.last().and_then(Option::as_deref)),
            "HOME" => Word::of_path(std::env::home_dir().as_deref()),
            _ => marks::inherited(name),
        };
        self.scope.variables.get(name).map_or_else(|| vec![inherited()], |words| words.to_vec())
    }

    pub fn set(&mut self, name: &str, words: Vec<Word>) {
        self.scope.variables.insert(name.to_owned(), words.into());
    }

    fn list(&mut self, list: &ast::CompoundList, input: &[Word]) -> Vec<Word> {
        let mut output = Vec::new();
        for ast::CompoundListItem(chain, _) in &list.0 {
            let (dir, is_first) = (self.scope.dir.clone(), self.script.commands.is_empty());
            for (_, pipeline) in chain {
                output.extend(self.pipeline(pipeline, input));
            }
            // After `cd missing;` the line goes on where it was. Any other command may have made
            // the folder, and `||` handles the failure.
            let unhandled = chain.additional.iter().all(|next| matches!(next, AndOr::And(_)));
            let began_with_cd = self.script.commands.first().is_some_and(|it| it.program == "cd");
            let is_missing = |dir: &PathBuf| !dir.exists();
            if is_first
                && began_with_cd
                && unhandled
                && self.scope.dir.as_ref().is_some_and(is_missing)
            {
                self.scope.dir = dir;
            }
        }
        output
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, input: &[Word]) -> Vec<Word> {
        if !self.spend_on(input) {
            return Vec::new();
        }
        match pipeline.seq.as_slice() {
            [only] => self.command(only, input),
            stages => stages.iter().enumerate().fold(input.to_vec(), |input, (index, stage)| {
                let start = self.script.commands.len();
                let output = self.in_subshell(|walker| walker.command(stage, &input));
                if let [only] = &mut self.script.commands[start..] {
                    only.is_piped = index + 1 < stages.len();
                }
                output
            }),
        }
    }

    fn command(&mut self, command: &ast::Command, input: &[Word]) -> Vec<Word> {
        match command {
            ast::Command::Simple(simple) => self.simple(simple, input),
            ast::Command::Compound(body, redirects) => self.block(body, redirects.as_ref(), input),
            ast::Command::Function(function) => {
                self.functions.insert(function.fname.value.clone(), function.body.clone().into());
                Vec::new()
            }
            ast::Command::ExtendedTest(test, _) => {
                let mut words = vec![Word::literal("test")];
                self.test_operands(&test.expr, &mut words);
                self.run(&words, &[])
            }
        }
    }

    fn test_operands(&mut self, test: &ExtendedTestExpr, words: &mut Vec<Word>) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test_operands(left, words);
                self.test_operands(right, words);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test_operands(inner, words);
            }
            ExtendedTestExpr::UnaryTest(_, word) => words.push(self.expand_whole(&word.value)),
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                self.substitutions_in(&left.value);
                self.substitutions_in(&right.value);
            }
        }
    }

    fn block(
        &mut self,
        body: &CompoundCommand,
        redirects: Option<&ast::RedirectList>,
        input: &[Word],
    ) -> Vec<Word> {
        let mut streams = Streams::default();
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut streams);
        }
        let output = self.compound(body, streams.input.as_deref().unwrap_or(input));
        self.close(streams, output, None)
    }

    fn compound(&mut self, body: &CompoundCommand, input: &[Word]) -> Vec<Word> {
        let lists: Vec<&ast::CompoundList> = match body {
            CompoundCommand::Subshell(subshell) => {
                return self.in_subshell(|walker| walker.list(&subshell.list, input));
            }
            CompoundCommand::Coprocess(coprocess) => return self.command(&coprocess.body, &[]),
            CompoundCommand::ForClause(each) => {
                let values = match &each.values {
                    Some(words) => words.iter().flat_map(|word| self.expand(&word.value)).collect(),
                    None => self.scope.arguments.clone(),
                };
                let round = |value: Word| {
                    self.set(&each.variable_name, vec![value]);
                    self.list(&each.body.list, input)
                };
                return values.into_iter().flat_map(round).collect();
            }
            CompoundCommand::Arithmetic(arithmetic) => {
                self.substitutions_in(&arithmetic.expr.value);
                Vec::new()
            }
            CompoundCommand::ArithmeticForClause(each) => vec![&each.body.list],
            CompoundCommand::BraceGroup(group) => vec![&group.list],
            CompoundCommand::WhileClause(repeat) | CompoundCommand::UntilClause(repeat) => {
                vec![&repeat.0, &repeat.1.list]
            }
            CompoundCommand::CaseClause(case) => {
                self.substitutions_in(&case.value.value);
                case.cases.iter().filter_map(|item| item.cmd.as_ref()).collect()
            }
            CompoundCommand::IfClause(choice) => {
                let others = choice.elses.iter().flatten();
                let others = others.flat_map(|other| other.condition.iter().chain([&other.body]));
                [&choice.condition, &choice.then].into_iter().chain(others).collect()
            }
        };
        lists.into_iter().flat_map(|list| self.list(list, input)).collect()
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, input: &[Word]) -> Vec<Word> {
        let (mut streams, mut assigned) = (Streams::default(), Vec::new());
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => assigned.push(self.assignment(assignment)),
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut streams),
                _ => {}
            }
        }
        let name = simple.word_or_name.as_ref().map_or("", |name| &name.value);
        let mut words = if name.is_empty() { Vec::new() } else { self.expand(name) };
        let declares = listed("export local declare readonly typeset", name);
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::AssignmentWord(assignment, _) if declares => {
                    assigned.push(self.assignment(assignment));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    words.extend(self.expand(&word.value));
                }
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut streams),
                Item::ProcessSubstitution(_, subshell) => {
                    self.in_subshell(|walker| walker.list(&subshell.list, &[]));
                    words.push(Word::unknown());
                }
            }
        }
        let (exported, lasts) = (self.scope.exported.len(), declares || words.is_empty());
        let only_assigns = declares && !assigned.is_empty();
        for (variable, values) in assigned {
            if name == "export" || !lasts {
                self.scope.exported.push((variable.clone(), Word::join(&values, " ")));
            }
            if lasts {
                self.set(&variable, values);
            }
        }
        let input = streams.input.as_deref().unwrap_or(input);
        let index = self.script.commands.len();
        let output = match self.functions.get(name).cloned() {
            Some(function) => self.call(&function, &words, input),
            None => self.run(&words, input),
        };
        if !lasts && self.scope.exported.len() > exported && simple.prefix.is_some() {
            self.scope.exported.truncate(exported);
        }
        let output = if only_assigns { Vec::new() } else { output };
        self.close(streams, output, Some(index).filter(|_| !words.is_empty()))
    }

    fn call(&mut self, function: &ast::FunctionBody, words: &[Word], input: &[Word]) -> Vec<Word> {
        let arguments = words.iter().skip(1).cloned().collect();
        let outer = std::mem::replace(&mut self.scope.arguments, arguments);
        let output = self.deeper(&Word::join(words, " "), |walker| {
            walker.block(&function.0, function.1.as_ref(), input)
        });
        self.scope.arguments = outer;
        output
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> (String, Vec<Word>) {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let mut values = if assignment.append { self.variable(name) } else { Vec::new() };
        match &assignment.value {
            AssignmentValue::Scalar(word) => {
                let mut value = values.pop().unwrap_or_default();
                value.push(&self.expand_whole(&word.value));
                values.push(value);
            }
            AssignmentValue::Array(items) => {
                values.extend(items.iter().flat_map(|(_, word)| self.expand(&word.value)));
            }
        }
        (name.clone(), values)
    }

    fn redirect(&mut self, redirect: &IoRedirect, streams: &mut Streams) {
        let (word, access, is_stdout) = match redirect {
            IoRedirect::HereString(_, word) => {
                let text = self.here_text(&word.value).text;
                streams.input = Some(vec![Word::literal(text.strip_suffix('\n').unwrap_or(&text))]);
                return;
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                streams.input = Some(self.in_subshell(|walker| walker.list(&subshell.list, &[])));
                return;
            }
            IoRedirect::File(descriptor, kind, IoFileRedirectTarget::Filename(word)) => {
                let access = match kind {
                    IoFileRedirectKind::Read => Access::Read,
                    IoFileRedirectKind::Append => Access::Append,
                    _ => Access::Write,
                };
                (word, access, access != Access::Read && descriptor.is_none_or(|it| it == 1))
            }
            IoRedirect::OutputAndError(word, true) => (word, Access::Append, true),
            IoRedirect::OutputAndError(word, false) => (word, Access::Write, true),
            IoRedirect::File(..) | IoRedirect::HereDocument(..) => return,
        };
        if access == Access::Read {
            streams.input = Some(vec![Word::unknown()]);
        }
        let is_shown = listed("/dev/stdout /dev/stderr /dev/tty", &word.value);
        let is_stdout = is_stdout && !is_shown;
        streams.is_diverted |= is_stdout;
        for word in self.expand(&word.value) {
            let paths = word.paths(self.scope.dir.as_deref());
            streams.files.extend(paths.into_iter().map(|path| (path, access, is_stdout)));
        }
    }

    /// Records a command's redirections, and returns what is left of its output.
    fn close(
        &mut self,
        streams: Streams,
        mut output: Vec<Word>,
        command: Option<usize>,
    ) -> Vec<Word> {
        for (path, access, is_stdout) in streams.files {
            let lines = is_stdout.then(|| std::mem::take(&mut output));
            let lines = lines.filter(|lines| lines.iter().all(Word::is_known));
            let content = lines.map(|lines| Word::join(&lines, "\n") + "\n");
            let position = self.script.commands.len();
            self.script.redirects.push(Redirect { path, access, content, command, position });
        }
        if streams.is_diverted { Vec::new() } else { output }
    }
}
