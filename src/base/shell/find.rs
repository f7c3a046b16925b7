//! What a `find` command selects, and what it does to it.

use std::sync::Arc;

use super::args::listed;
use super::word::{Selection, Word};

/// Tests that may select any part of a tree.
const OTHER_TESTS: &str = "-empty -mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size \
    -regex -iregex -user -group -perm -links -lname -xtype -samefile -inum";

pub struct Find {
    /// One word for each folder that it starts from.
    pub results: Vec<Word>,
    /// The commands that it runs, with `{}` still in them. `-delete` is one.
    pub actions: Vec<Vec<Word>>,
}

pub fn parse(args: &[Word]) -> Find {
    let args = &args[args.iter().take_while(|it| listed("-H -L -P -E -x", &it.text)).count()..];
    let starts = args.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count();
    let (mut selection, mut actions) = (Selection::default(), Vec::new());
    let (mut negated, mut negated_group, mut pruned) = (false, false, false);
    let mut words = args[starts..].iter();
    while let Some(word) = words.next() {
        match word.text.as_str() {
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let pattern = words.next().map_or("", |word| &word.text);
                let name = pattern.rsplit('/').find(|name| !matches!(*name, "*" | ""));
                let excepts = negated || negated_group;
                let list = if excepts { &mut selection.except } else { &mut selection.names };
                list.extend(name.map(str::to_owned));
            }
            "-type" => selection.has_other_tests |= words.next().is_some_and(|it| it.text == "l"),
            "-prune" => pruned = true,
            "-o" | "-or" if std::mem::take(&mut pruned) && actions.is_empty() => {
                selection.except.append(&mut selection.names);
            }
            "(" => negated_group |= negated,
            ")" => negated_group = false,
            "-delete" => actions.push(["rm", "--", "{}"].map(Word::literal).into()),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let action = words.by_ref().take_while(|word| !listed("; +", &word.text));
                actions.push(action.cloned().collect());
            }
            test => selection.has_other_tests |= listed(OTHER_TESTS, test),
        }
        negated = listed("! -not", &word.text);
    }
    let found = Some(Arc::new(selection));
    let starts = if starts == 0 { &[Word::literal(".")] } else { &args[..starts] };
    let results = starts.iter().map(|start| Word { found: found.clone(), ..start.clone() });
    Find { results: results.collect(), actions }
}
