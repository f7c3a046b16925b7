//! The shell's wildcards, matched directly: compiling one would cost more than the whole guard.

use std::path::{Path, PathBuf};

/// How many folder entries one pattern may look at.
const ENTRY_LIMIT: usize = 10_000;
const ALTERNATIVE_LIMIT: usize = 64;

/// The existing paths that a pattern matches, from `dir` if it is relative.
pub fn expand(pattern: &str, dir: &Path) -> Vec<PathBuf> {
    let mut paths = vec![dir.to_owned()];
    let mut entries_left = ENTRY_LIMIT;
    for part in pattern.split_inclusive('/') {
        let wanted = part.trim_end_matches('/');
        if !wanted.contains(['*', '?', '[']) {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let entries = paths.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let entries = entries.take(entries_left).inspect(|_| entries_left -= 1);
        let matching = entries.filter(|entry| {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            (wanted.starts_with('.') || !name.starts_with('.')) && matches(wanted, &name)
        });
        paths = matching
            .map(|entry| entry.path())
            .filter(|path| part == wanted || path.is_dir())
            .collect();
    }
    paths.retain(|path| path.symlink_metadata().is_ok());
    paths.sort();
    paths
}

/// The patterns that one with braces stands for, as search tools read it: `*.{js,ts}`.
pub fn alternatives(pattern: &str) -> Vec<String> {
    let (mut open, mut done) = (vec![pattern.to_owned()], Vec::new());
    for _ in 0..ALTERNATIVE_LIMIT {
        let Some(pattern) = open.pop() else { break };
        let innermost =
            pattern.split_once('}').and_then(|(it, end)| Some((it.rsplit_once('{')?, end)));
        match innermost {
            Some(((start, members), end)) => {
                let members = members.split(',').take(ALTERNATIVE_LIMIT);
                open.extend(members.map(|member| [start, member, end].concat()));
            }
            None => done.push(pattern),
        }
    }
    done
}

/// A pattern that matches only `text`.
pub fn escape(text: &str) -> String {
    text.replace('[', "[[]").replace('*', "[*]").replace('?', "[?]")
}

pub fn matches(pattern: &str, name: &str) -> bool {
    let (mut pattern, mut name) = (pattern, name);
    // Only the last star is ever retried, so the time is at most the product of the lengths.
    let mut last_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            (pattern, last_star) = (rest, Some((rest, name)));
            continue;
        }
        let Some(next) = name.chars().next() else { return pattern.is_empty() };
        if let Some(rest) = after_match(pattern, next) {
            (pattern, name) = (rest, &name[next.len_utf8()..]);
        } else if let Some((rest, tried)) = last_star {
            let mut remaining = tried.chars();
            remaining.next();
            (pattern, name) = (rest, remaining.as_str());
            last_star = Some((pattern, name));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first element matches `wanted`.
fn after_match(pattern: &str, wanted: char) -> Option<&str> {
    let first = pattern.chars().next()?;
    let rest = &pattern[first.len_utf8()..];
    if first == '['
        && let Some((set, rest)) = rest.split_once(']')
    {
        let members: Vec<char> = set.strip_prefix(['!', '^']).unwrap_or(set).chars().collect();
        let in_range = |range: &[char]| range[1] == '-' && (range[0]..=range[2]).contains(&wanted);
        let is_member = members.contains(&wanted) || members.windows(3).any(in_range);
        return (is_member != set.starts_with(['!', '^'])).then_some(rest);
    }
    (first == '?' || first == wanted).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_globset() {
        let mut random = fastrand::Rng::with_seed(6);
        let mut text = |parts: &[&str]| -> String {
            (0..random.usize(1..5)).map(|_| parts[random.usize(..parts.len())]).collect()
        };
        for _ in 0..300 {
            let pattern = text(&["a", "b", "*a", "b*", "?", "[ab]", "[!a]", "[a-c]", "."]);
            let reference = globset::Glob::new(&pattern).unwrap().compile_matcher();
            for name in (0..20).map(|_| text(&["a", "b", "c", ".d"])) {
                assert_eq!(matches(&pattern, &name), reference.is_match(&name), "{pattern} {name}");
            }
        }
        assert!(matches(&escape("[id]*"), "[id]*") && !matches(&escape("[id]*"), "i"));
    }
}
