//! Compares one tool's settings before and after a change.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::command;
use super::leaf::{Leaf, plain_key};
use super::rules::{ToolRules, Trait, Weakens};
use crate::base::model::Limit;
use crate::guard::weakening::found::{Weakened, quoted};
use crate::guard::weakening::names::{fits, fits_any};
use crate::project::catalog;

/// Generated and installed files. Excluding them from a check weakens nothing.
const NOT_SOURCE: &str = "node_modules dist build coverage target .venv venv .git .next .nuxt \
    .turbo .svelte-kit .cache htmlcov storybook-static playwright-report .tox \
    __pycache__ .*_cache *.lock *-lock.* *.min.js *configdefaults.*";

/// From mildest to strictest. Any other word turns a rule on, and ranks with `error`.
const SEVERITIES: [&str; 6] = [
    "off 0 false null none allow ignore skip disable",
    "info information hint silent suggestion fast tell",
    "warn warning 1 basic ask expect",
    "standard",
    "error",
    "forbid all",
];
const ERROR: usize = 4;

/// Past this many new items of one list, the rest are taken not to be covered by old ones.
const ITEMS_COMPARED: usize = 100;

/// The values of one key.
#[derive(Default)]
struct Pair<'a> {
    before: Vec<&'a Leaf>,
    after: Vec<&'a Leaf>,
}

type Pairs<'a> = BTreeMap<Vec<String>, Pair<'a>>;

pub fn weakened(tool: &ToolRules, before: &[Leaf], after: &[Leaf]) -> Vec<Weakened> {
    let mut pairs = pairs(before, after);
    let mut found = settle_entries(tool, &mut pairs);
    found.extend(weakened_keys(tool, &pairs, |_| true));
    found
}

/// For settings that moved to a file with another layout, where only the keys of both can be compared.
pub fn weakened_in_both(tool: &ToolRules, before: &[Leaf], after: &[Leaf]) -> Vec<Weakened> {
    let mut pairs = pairs(before, after);
    pairs.retain(|_, pair| !pair.before.is_empty() && !pair.after.is_empty());
    weakened_keys(tool, &pairs, |_| true)
}

/// What new settings switch off, whatever they inherit. Choosing a scope or a style is not that.
pub fn switched_off(tool: &ToolRules, settings: &[Leaf]) -> Vec<Weakened> {
    let mut pairs = pairs(&[], settings);
    settle_entries(tool, &mut pairs);
    weakened_keys(tool, &pairs, can_switch_off)
}

fn can_switch_off(weakens: Weakens) -> bool {
    use Weakens::{Always, Narrowing, Never, OwnHook, Rising, Shrinking};
    !matches!(weakens, Always | Narrowing | Never | OwnHook | Rising | Shrinking)
}

/// Whether every one of these new settings switches something off.
pub fn only_exempts(tool: &ToolRules, settings: &[Leaf]) -> bool {
    let is_label = |setting: &Leaf| setting.keys.contains(&format!("[{}]", setting.value));
    let stated = settings.iter().filter(|setting| !setting.value.is_empty() && !is_label(setting));
    let stated: Vec<Leaf> = stated.filter(|setting| !setting.is_link()).cloned().collect();
    switched_off(tool, &stated).len() == pairs(&[], &stated).len()
}

fn pairs<'a>(before: &'a [Leaf], after: &'a [Leaf]) -> Pairs<'a> {
    let keys = |setting: &Leaf| -> Vec<String> {
        let mut keys: Vec<_> = setting.keys.iter().map(|key| plain_key(key)).collect();
        // Ruff and pytest read the same keys with and without these tables around them.
        let is_wrapped = keys.len() > 1 && fits_any("lint inioptions", &keys[0]);
        keys.split_off(usize::from(is_wrapped))
    };
    let mut pairs = Pairs::new();
    before.iter().for_each(|setting| pairs.entry(keys(setting)).or_default().before.push(setting));
    after.iter().for_each(|setting| pairs.entry(keys(setting)).or_default().after.push(setting));
    pairs.remove(&Vec::new());
    pairs
}

/// Takes out the entries that were added or removed whole, and reports those that are lost.
fn settle_entries(tool: &ToolRules, pairs: &mut Pairs) -> Vec<Weakened> {
    let mut entries = BTreeMap::<Vec<String>, Pair>::new();
    for (keys, pair) in pairs.iter() {
        // A tool of the user's own is new work; a built-in one can only be changed.
        let is_own_tool = |setting: &&Leaf| match &setting.keys[..] {
            [table, name, _, ..] => table == "tool" && catalog::tool(name).is_none(),
            _ => false,
        };
        let own_tool = pair.before.iter().chain(&pair.after).any(is_own_tool).then_some(2);
        if let Some(length) =
            tool.entry_length(keys).or(own_tool.filter(|_| tool.name == "editgate"))
        {
            let entry = entries.entry(keys[..length].to_vec()).or_default();
            entry.before.extend(&pair.before);
            entry.after.extend(&pair.after);
        }
    }
    entries.retain(|_, entry| entry.before.is_empty() || entry.after.is_empty());
    pairs.retain(|keys, _| !(1..keys.len()).any(|length| entries.contains_key(&keys[..length])));

    let content = |settings: &[&Leaf], length: usize| -> Vec<(Vec<String>, String)> {
        settings.iter().map(|one| (one.keys[length..].to_vec(), one.value.clone())).collect()
    };
    let added: BTreeSet<_> =
        entries.iter().map(|(keys, entry)| content(&entry.after, keys.len())).collect();
    let lost = entries.iter().filter_map(|(keys, entry)| {
        let name = key_name(&entry.before.first()?.keys[..keys.len()]);
        // Such as pre-commit's `[ruff]`, which became `[ruff-check]`.
        let has_successor = keys.last()?.strip_suffix(']').is_some_and(|start| {
            let added = entries.iter().filter(|(_, entry)| entry.before.is_empty());
            added.filter_map(|(keys, _)| keys.last()).any(|name| name.starts_with(start))
        });
        let is_renamed = has_successor
            || !tool.has(Trait::Wiring) && added.contains(&content(&entry.before, keys.len()));
        let own = if tool.has(Trait::Wiring) { "editgate's hook in " } else { "" };
        let what = format!("{own}{name} is removed");
        (!is_renamed).then_some(Weakened::at(0, what))
    });
    lost.collect()
}

fn key_name(keys: &[String]) -> String {
    quoted(&keys.join(".").replace(".[", "["))
}

fn weakened_keys(
    tool: &ToolRules,
    pairs: &Pairs,
    counts: impl Fn(Weakens) -> bool,
) -> Vec<Weakened> {
    let is_strict = pairs.iter().any(|(keys, pair)| {
        keys.last().is_some_and(|key| key == "strict") && pair.after.iter().any(|s| is_on(&s.value))
    });
    // Whatever its options exempt, a rule that was not on before checks no less.
    let is_option_of_new_rule = |keys: &[String]| {
        (1..keys.len()).map(|length| &keys[..length]).any(|rule| {
            pairs.get(rule).is_some_and(|pair| pair.before.is_empty())
                && tool.rule(rule) == (Weakens::MilderRule, None)
        })
    };
    let pairs = pairs.iter().filter(|(keys, _)| !is_option_of_new_rule(keys));
    let weakened = pairs.filter_map(|(keys, pair)| {
        let [before, after] = [&pair.before, &pair.after]
            .map(|side| side.iter().map(|setting| setting.value.as_str()).collect::<Vec<_>>());
        let (weakens, default) = (before != after).then(|| tool.rule(keys))?;
        let default =
            default.or((weakens == Weakens::OffUnlessStrict && is_strict).then_some("true"));
        let how = counts(weakens).then(|| how_weakened(weakens, default, &before, &after))??;

        let known: BTreeSet<&str> = before.iter().copied().collect();
        let changed = pair.after.iter().find(|setting| !known.contains(&*setting.value));
        let name = key_name(&pair.after.first().or(pair.before.first())?.keys);
        let selects_tests = match weakens {
            Weakens::Command | Weakens::Options => command::deselects(&before, &after),
            Weakens::Falling | Weakens::Rising | Weakens::Filters => false,
            _ => !keys.iter().any(|key| fits_any("*coverage* xfail* strict*", key)),
        };
        Some(Weakened {
            line: changed.or(pair.after.first()).map_or(0, |setting| setting.line),
            what: format!("{name} {how}"),
            loses_test: tool.has(Trait::RunsTests) && selects_tests,
            is_unsure: matches!(weakens, Weakens::Command | Weakens::Options)
                && command::is_too_long(&before, &after),
        })
    });
    weakened.collect()
}

/// The end of a sentence about the key, if its change weakens it.
fn how_weakened(
    weakens: Weakens,
    default: Option<&str>,
    before: &[&str],
    after: &[&str],
) -> Option<String> {
    let (old, new) = (before.first().copied(), after.first().copied());
    let (old_or_default, new_or_default) = (old.or(default), new.or(default));
    let is_weaker = match weakens {
        Weakens::Never => false,
        Weakens::Growing if old.is_none_or(|old| !is_on(old)) && new.is_some_and(is_true) => true,
        Weakens::Growing => return gained(&items(before), &items(after)),
        Weakens::Patterns => return gained(before, after),
        Weakens::Shrinking | Weakens::Emptying | Weakens::Narrowing => {
            return lost(weakens, default, before, after);
        }
        Weakens::Filters => {
            let is_error = |filter: &&str| filter.starts_with("error");
            let [(old_errors, old_rest), (new_errors, new_rest)] = [before, after]
                .map(|filters| filters.iter().copied().partition::<Vec<_>, _>(is_error));
            return gained(&old_rest, &new_rest).or_else(|| dropped(&old_errors, &new_errors));
        }
        Weakens::Off | Weakens::OffUnlessStrict => {
            old_or_default.map_or(new.is_some(), is_on) && !new_or_default.is_some_and(is_on)
        }
        Weakens::Rising | Weakens::Falling => match (old_or_default, new_or_default) {
            (Some(old), Some(new)) => match number(old).zip(number(new)) {
                Some((old, new)) if weakens == Weakens::Rising => new > old,
                Some((old, new)) => new < old,
                None => old != new,
            },
            (old, _) => old.is_some(),
        },
        Weakens::Milder => new_or_default.map(severity) < old_or_default.map(severity),
        Weakens::MilderRule => {
            // A rule that is set twice is as mild as its last setting.
            let level = |values: &[&str]| {
                let named = values.iter().rev().find(|value| fits_any("off warn error", value));
                named.or(values.first()).map(|value| severity(value))
            };
            level(after).unwrap_or(0) < level(before).or(default.map(severity)).unwrap_or(1)
        }
        Weakens::Command => command::weakens(before, after),
        Weakens::Options => command::options_weaken(before, after),
        Weakens::OwnHook => command::own_hook_weakens(before, after),
        Weakens::Code => return new.map(|_| "can now drop tests or their failures".to_owned()),
        Weakens::Frozen => return old.map(|_| "is changed".to_owned()),
        Weakens::Always => items(before) != items(after),
    };
    let shown = |values: &[&str]| quoted(&values.join(" "));
    is_weaker.then(|| match (old, new) {
        (None, _) => format!("is set to {}", shown(after)),
        (_, None) => format!("is removed (it was {})", shown(before)),
        _ => format!("changes from {} to {}", shown(before), shown(after)),
    })
}

/// A list is the same whether it is written as a list, or as one text with separators.
fn items<'a>(values: &[&'a str]) -> Vec<&'a str> {
    let split = |value: &&'a str| {
        let has_braces = value.contains('{');
        value.split(move |c: char| c.is_whitespace() || c == '|' || c == ',' && !has_braces)
    };
    let all = values.iter().flat_map(split);
    let bare = all.map(|item| item.trim_start_matches("^(").trim_end_matches(")$"));
    bare.filter(|item| !item.is_empty()).collect()
}

fn gained(before: &[&str], after: &[&str]) -> Option<String> {
    let mut new = uncovered(after, before);
    new.retain(|item| is_on(item) && !is_not_source(item) && !item.starts_with('!'));
    new.dedup();
    (!new.is_empty()).then(|| format!("gains {}", quoted(&new.join(", "))))
}

fn dropped(before: &[&str], after: &[&str]) -> Option<String> {
    let gone = uncovered(before, after);
    (!gone.is_empty()).then(|| format!("loses {}", quoted(&gone.join(", "))))
}

fn lost(
    weakens: Weakens,
    default: Option<&str>,
    before: &[&str],
    after: &[&str],
) -> Option<String> {
    let [old, new] = [before, after]
        .map(|side| if side.is_empty() { items(default.as_slice()) } else { items(side) });
    // In a list of what to check, `!path` is an exemption, and so is a preset that disables.
    let [old_negated, new_negated] = [&old, &new].map(|items| {
        let exempts = items.iter().filter(|it| it.starts_with('!') || it.contains(".disable"));
        exempts.map(|item| item.trim_start_matches('!')).collect::<Vec<_>>()
    });
    let is_exception_list = old.iter().chain(&new).all(|item| item.starts_with('!'));
    if !is_exception_list && let Some(how) = gained(&old_negated, &new_negated) {
        return Some(format!("{how} as an exception"));
    }
    let is_everything = |item: &&str| covers(item, "any") || Some(*item) == default;
    match (before.is_empty(), after.is_empty()) {
        (true, _) if new.is_empty() && weakens != Weakens::Shrinking => {
            Some("is set to nothing".to_owned())
        }
        (true, _) if weakens == Weakens::Narrowing => (!new.iter().any(is_everything))
            .then(|| format!("is limited to {}", quoted(&new.join(", ")))),
        (_, true) if weakens == Weakens::Narrowing => None,
        _ => {
            let demanded = old.iter().filter(|item| is_exception_list || !item.starts_with('!'));
            dropped(&demanded.copied().collect::<Vec<_>>(), &new)
        }
    }
}

/// The items that `others` neither holds as often, nor includes in something wider.
fn uncovered<'a>(items: &[&'a str], others: &[&str]) -> Vec<&'a str> {
    let mut unused = HashMap::<&str, isize>::new();
    others.iter().for_each(|other| *unused.entry(other).or_default() += 1);
    let is_extra = |item: &&&str| {
        unused.get_mut(**item).is_none_or(|count| {
            *count -= 1;
            *count < 0
        })
    };
    let extra = items.iter().filter(is_extra).enumerate();
    let is_covered = |item: &str| others.iter().any(|wide| *wide != item && covers(wide, item));
    let uncovered = extra.filter(|(at, item)| *at >= ITEMS_COMPARED || !is_covered(item));
    uncovered.map(|(_, item)| *item).collect()
}

/// Whether a rule code, path or preset includes another.
fn covers(wide: &str, item: &str) -> bool {
    let is_code = |text: &str| text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    let rest = item.strip_prefix(wide.trim_end_matches(['*', '/']));
    let [wide_preset, preset] =
        [wide, item].map(|name| name.replace(".flat", "").replace("-latest", ""));
    let is_stricter_preset =
        |strict| wide_preset.starts_with(&preset.replace("recommended", strict));
    ["ALL", "all", "*", ".*", "**", "**/*", "."].contains(&wide)
        // `E` holds `E501` but not `ERA`; `PL` is the one prefix of other prefixes.
        || is_code(item) && rest.is_some_and(|rest| wide == "PL" || rest.starts_with(char::is_numeric))
        || rest.is_some_and(|rest| rest.starts_with('/'))
        || wide.contains('*') && fits(wide, item)
        || item.contains("recommended") && ["recommended", "strict", "all"].into_iter().any(is_stricter_preset)
}

fn is_not_source(item: &str) -> bool {
    let item = item.to_lowercase().replace("<rootdir>", "");
    let mut parts = item.trim_matches(['^', '$']).split('/').map(|part| part.trim_matches('*'));
    // Below a folder of sources, `build` or `coverage` is a module like any other.
    let telling = parts.find(|part| fits_any(NOT_SOURCE, part) || fits_any("src lib test*", part));
    telling.is_some_and(|part| fits_any(NOT_SOURCE, part)) || item.ends_with("*.min.js")
}

fn is_true(value: &str) -> bool {
    value.eq_ignore_ascii_case("true")
}

fn is_on(value: &str) -> bool {
    !value.is_empty() && !fits_any("false no off 0 null", &value.to_lowercase())
}

fn severity(value: &str) -> usize {
    let value = value.to_lowercase();
    SEVERITIES.iter().position(|words| fits_any(words, &value)).unwrap_or(ERROR)
}

fn number(value: &str) -> Option<f64> {
    match value {
        "unlimited" | "null" | "off" | "max" | "all" => Some(f64::INFINITY),
        _ => {
            let duration = || value.parse::<Limit>().ok().map(|limit| limit.0.as_secs_f64());
            value.trim_end_matches('%').parse().ok().or_else(duration)
        }
    }
}
