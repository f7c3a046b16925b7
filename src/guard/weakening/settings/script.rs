//! The settings in JSON with comments, and in the literals of a JavaScript configuration.

use jsonc_parser::ParseOptions;

use crate::base::formats::javascript::{self, Expression, Part};
use crate::base::formats::json::WITH_COMMENTS;
use crate::base::formats::node::Node;
use crate::guard::weakening::names::fits_any;

/// Names that say which setting the next bracket is, as in `globalIgnores([…])` or `excluded = […]`.
const IMPLIED_KEYS: [(&str, &str); 3] =
    [("*ignore* *exclude*", "ignores"), ("*rules", "rules"), ("*.extends", "presets")];

/// The tree of a text's literals. Calls and statements add no level to it.
pub fn parse(text: &str) -> Result<Node, String> {
    let expressions = javascript::parse(text)?;
    let all = expressions.iter().flat_map(|parts| nodes(parts));
    Ok(Node::Table(all.map(|node| (String::new(), node)).collect()))
}

/// A client's settings, without the hooks that are not editgate's.
pub fn wiring(text: &str) -> Result<Node, String> {
    let mut tree = parse(text)?;
    // Clients drop a file that is not JSON, and every hook with it. Some allow comments.
    let options = ParseOptions { allow_trailing_commas: false, ..WITH_COMMENTS };
    jsonc_parser::parse_to_value(text, &options).ok().flatten().ok_or("it is not JSON")?;
    keep_own_hooks(&mut tree, false);
    Ok(tree)
}

/// Returns whether anything that mentions editgate is left.
fn keep_own_hooks(node: &mut Node, in_hooks: bool) -> bool {
    match node {
        Node::Text(text, _) => text.contains("editgate"),
        Node::List(items) => {
            items.retain_mut(|item| keep_own_hooks(item, in_hooks) || !in_hooks);
            !items.is_empty()
        }
        Node::Table(entries) => {
            let mut is_own = false;
            entries.retain_mut(|(key, value)| {
                is_own |= keep_own_hooks(value, in_hooks || key == "hooks");
                // An event with an empty list has no hook to lose.
                !(in_hooks && (matches!(value, Node::Empty { .. }) || value.text() == Some("")))
            });
            is_own
        }
        Node::Empty { .. } | Node::Alias(..) => false,
    }
}

fn nodes(parts: &[(Part, usize)]) -> Vec<Node> {
    let (mut nodes, mut key, mut parts) = (Vec::new(), None, parts.iter().peekable());
    while let Some(&(ref part, line)) = parts.next() {
        let text = |text: &str| Node::Text(text.to_owned(), line);
        match part {
            Part::Group(open, inside) => {
                let group = group(*open, inside).or_empty(line);
                nodes.push(under(key.take(), group));
            }
            Part::Mark('=') | Part::Word("as" | "const") => {}
            Part::Mark(_) => key = None,
            Part::Word(plugin) if plugin.ends_with(".configs") => {
                let name = parts.next_if(|(next, _)| subscript(next).is_some());
                let name = name.and_then(|(next, _)| subscript(next)).unwrap_or_default();
                let preset = format!("{}.{name}", plugin.trim_matches('.'));
                nodes.push(Node::keyed("presets", text(&preset)));
            }
            Part::Word(word) => {
                let (word, lower) = (word.trim_matches('.'), word.trim_matches('.').to_lowercase());
                key = IMPLIED_KEYS.iter().find(|(names, _)| fits_any(names, &lower)).map(|it| it.1);
                nodes.push(under(word.contains(".configs.").then_some("presets"), text(word)));
            }
            Part::Quoted(quoted) => nodes.push(text(quoted)),
            Part::Regex(pattern) => nodes.push(text(pattern)),
        }
    }
    nodes
}

fn under(key: Option<&str>, node: Node) -> Node {
    key.into_iter().fold(node, |node, key| Node::keyed(key, node))
}

/// The name in `["name"]`.
fn subscript<'a>(part: &'a Part) -> Option<&'a str> {
    let Part::Group('[', inside) = part else { return None };
    if let [(Part::Quoted(name), _)] = &inside.first()?[..] { Some(name) } else { None }
}

fn group(open: char, inside: &[Expression]) -> Node {
    let entries = inside.iter().filter_map(|parts| {
        let (key, value) = match (parts.first()?.0.name().filter(|_| open == '{'), parts.get(1)) {
            (Some(key), Some((Part::Mark(':'), _))) => (key, &parts[2..]),
            (Some(_), _) => ("", &parts[1..]),
            (None, _) => ("", &parts[..]),
        };
        let mut nodes = nodes(value);
        Some((key.to_owned(), if nodes.len() > 1 { Node::List(nodes) } else { nodes.pop()? }))
    });
    if open == '{' {
        Node::Table(entries.collect())
    } else {
        Node::List(entries.map(|it| it.1).collect())
    }
}
