//! Tells from two texts, in any common language, that a fixer has removed an import. In Markdown,
//! the definition of a link is one.

use std::collections::HashSet;

use super::align::depth;

const STARTS: [&str; 5] = ["import ", "import{", "from ", "use ", "using "];

pub fn are_only_dropped(text: &str, fixed: &str) -> bool {
    lose_a_name(text, fixed)
        || link_definitions(fixed).count() < link_definitions(text).count()
            && link_definitions(text).any(|label| !fixed.contains(label))
}

/// Each is the start of a line such as `[label]: https://example.com`, up to the colon.
fn link_definitions(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| line.starts_with('['));
    lines.filter_map(|line| Some(&line[..line.find("]: ")? + 2]))
}

/// Whether the import statements lose a name and gain none. Sorting and merging them loses none.
fn lose_a_name(text: &str, fixed: &str) -> bool {
    let (before, after) = (imported(text), imported(fixed));
    if after.len() >= before.len() || !after.is_subset(&before) {
        return false;
    }
    // Wrapping prose can make a line start like an import, or no longer, but it loses no word.
    let lost = |text| names(text).filter(|name| before.contains(name) && !after.contains(name));
    lost(fixed).count() < lost(text).count()
}

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
    words.filter(|word| word.starts_with(|c: char| !c.is_numeric()))
}

fn imported(text: &str) -> HashSet<&str> {
    let (mut found, mut open, mut is_continued) = (HashSet::new(), 0, false);
    for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
        if open > 0 || is_continued || STARTS.iter().any(|start| line.starts_with(start)) {
            found.extend(names(line));
            open = (open + depth(line)).max(0);
            is_continued = line.ends_with('\\');
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removal_is_told_from_sorting_merging_and_replacing() {
        let text = "import {\n  b,\n  a\n} from 'm'\nimport { c } from 'm'\n// b\n";
        assert!(are_only_dropped(text, "import { a, c } from \"m\";\n// b\n"));
        assert!(!are_only_dropped(text, "import { a, b, c } from \"m\";\n// b\n"));
        assert!(!are_only_dropped("from typing import Set\n", "from abc import Set\n"));
        assert!(!are_only_dropped("Far\nfrom here\n", "Far from here\n"));
    }
}
