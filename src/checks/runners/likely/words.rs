//! The names that a change bears on, and how much a test speaks of them. Where every test imports the
//! whole package, only this tells them apart.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::base::model::lines;
use crate::base::model::text::pattern;
use crate::checks::runners::run::indent;

/// How many calls away from the change a function may be.
const CALL_DEPTH: usize = 3;
/// What a name is worth beside the one that it calls, beside the function that it holds, and so on.
const CALLER: f64 = 0.6;
const OUTER: f64 = 0.5;
const ON_CHANGED_LINE: f64 = 0.4;
const PART_OF_NAME: f64 = 0.25;
const NEGLIGIBLE: f64 = 0.03;

/// Each line, with the definitions that it is in or begins, the outermost first. Only indentation is
/// followed, which serves every language that has been through a formatter.
pub fn outline<'a>(text: &'a str, mut visit: impl FnMut(usize, &'a str, &[&'a str])) {
    let definition = pattern!(concat!(
        r"(?-u)^\s*(?:(?:export|default|async|public|private|protected|static|abstract) )*",
        r"(?:(?:def|class|function\*?|func(?: \([\w *\[\],]*\))?) (\w+)|#?(\w+)(?:<[ -~]*>)?\([ -~]*\{$|(\w+) = [ -~]*=> \{$)",
        r"|^(?:export )?(?:(?:const|let|var|type|enum) (\w+)|(\w+)(?:: [ -<>-~]+)? = )"
    ));
    let (mut indents, mut names) = (Vec::new(), Vec::new());
    for (number, line) in text.lines().enumerate() {
        let code = line.trim_start();
        if code.is_empty() || code.starts_with("# ") || code.starts_with("//") {
            continue;
        }
        let depth = indent(line).max(line.len() - line.trim_start_matches('\t').len());
        // The end of a signature of several lines is as far left as its start.
        while !code.starts_with([')', ']', '}']) && indents.pop_if(|it| *it >= depth).is_some() {
            names.pop();
        }
        if let Some(name) =
            definition.captures(line).and_then(|it| it.iter().skip(1).flatten().next())
        {
            indents.push(depth);
            names.push(name.as_str());
        }
        visit(number, line, &names);
    }
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|it| it.len() > 2)
}

/// The pieces of `addTax` or `add_tax`, and nothing for a single word.
fn parts(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && letter.is_uppercase()).then_some('_'));
        spaced.push(letter.to_ascii_lowercase());
    }
    let pieces = spaced.split('_').filter(|it| it.len() > 2 && it.len() < name.len());
    pieces.map(str::to_owned).collect()
}

/// Names, each with how likely a test that uses it is to reach the change.
#[derive(Default)]
pub struct ChangedNames {
    defined: BTreeMap<String, f64>,
    /// Options, attributes and words of messages.
    mentioned: BTreeSet<String>,
}

/// A constructor or an operator is used by its class's name.
fn used_as<'a>(names: &[&'a str]) -> impl Iterator<Item = (&'a str, f64)> {
    let is_implicit = |name: &&&str| name.starts_with("__") || **name == "constructor";
    let inner_first = names.iter().rev().filter(move |it| !is_implicit(it)).copied();
    inner_first.zip(std::iter::successors(Some(1.0), |weight| Some(weight * OUTER)))
}

fn raise(weights: &mut BTreeMap<String, f64>, name: &str, weight: f64) {
    let known = weights.entry(name.to_owned()).or_default();
    *known = known.max(weight);
}

impl ChangedNames {
    pub fn add_change(&mut self, before: &str, after: &str) {
        let hunks = lines::changes(before, after);
        let old: BTreeSet<usize> = hunks.iter().flat_map(|it| it.old.clone()).collect();
        let new: BTreeSet<usize> = hunks.iter().flat_map(|it| it.new.clone()).collect();
        for (text, changed) in [(before, old), (after, new)] {
            outline(text, |number, line, names| {
                if changed.contains(&number) {
                    used_as(names)
                        .for_each(|(name, weight)| raise(&mut self.defined, name, weight));
                }
                // A condition decides whether the next line raises its error.
                if changed.contains(&number) || changed.contains(&number.wrapping_sub(1)) {
                    self.mentioned.extend(identifiers(line).map(str::to_owned));
                }
            });
        }
    }

    /// For a file that is read by its name, and not imported.
    pub fn add_name(&mut self, name: &str) {
        identifiers(name).for_each(|name| raise(&mut self.defined, name, 1.0));
    }

    /// Adds the functions in these sources that use the names, directly or through others.
    pub fn add_callers<'a>(&mut self, sources: impl Iterator<Item = &'a str>) {
        let mut users = HashMap::<&str, BTreeSet<&str>>::new();
        for text in sources {
            outline(text, |_, line, names| {
                for (user, _) in used_as(names).take(1) {
                    let used = identifiers(line).filter(|it| *it != user);
                    used.for_each(|name| users.entry(name).or_default().extend([user]));
                }
            });
        }
        for _ in 0..CALL_DEPTH {
            for (name, weight) in self.defined.clone() {
                let Some(callers) = users.remove(&*name) else { continue };
                // A name that is used everywhere may well be another thing's.
                let weight = weight * CALLER / (callers.len() as f64).sqrt();
                let callers = callers.into_iter().filter(|_| weight > NEGLIGIBLE);
                callers.for_each(|caller| raise(&mut self.defined, caller, weight));
            }
        }
    }

    /// For each text, from 0 to 1: BM25, which values a rare word above a common one, and a short text
    /// above a long one with as many mentions.
    pub fn relevance(&self, texts: &[&str]) -> Vec<f64> {
        let mut weights = BTreeMap::new();
        let mentioned = self.mentioned.iter().map(|name| (name, &ON_CHANGED_LINE));
        for (name, weight) in self.defined.iter().chain(mentioned) {
            raise(&mut weights, &name.to_ascii_lowercase(), *weight);
            parts(name).iter().for_each(|part| raise(&mut weights, part, weight * PART_OF_NAME));
        }
        let mentions = |text: &&str| {
            let (mut written, mut counts) =
                (HashMap::<&str, f64>::new(), BTreeMap::<&str, f64>::new());
            identifiers(text).for_each(|name| *written.entry(name).or_default() += 1.0);
            for (name, count) in written {
                for word in parts(name).into_iter().chain([name.to_ascii_lowercase()]) {
                    if let Some((word, _)) = weights.get_key_value(&word) {
                        *counts.entry(word).or_default() += count;
                    }
                }
            }
            counts
        };
        let all: Vec<_> = texts.iter().map(mentions).collect();
        let mut spread = HashMap::<&str, f64>::new();
        all.iter()
            .flat_map(BTreeMap::keys)
            .for_each(|word| *spread.entry(word).or_default() += 1.0);
        let total = texts.len() as f64;
        let usual_length = texts.iter().map(|it| it.len() as f64).sum::<f64>() / total + 1.0;
        let score = |(counts, text): (&BTreeMap<&str, f64>, &&str)| {
            let damping = 0.6 + 0.6 * text.len() as f64 / usual_length;
            let of_word = |(word, count): (&&str, &f64)| {
                weights[*word] * (total / spread[word]).ln() * count / (count + damping)
            };
            counts.iter().map(of_word).sum::<f64>()
        };
        let scores: Vec<f64> = all.iter().zip(texts).map(score).collect();
        let best = scores.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        scores.into_iter().map(|it| it / best).collect()
    }
}
