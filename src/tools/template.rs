//! Recognises a template, which has the extension of the language that it produces. A tool for that
//! language takes its tags for code, and splits them or reports them as errors.

use std::path::Path;
use std::sync::Arc;

use crate::base::model::text::clip;
use crate::project::folder::Folder;
use crate::project::source;

/// Jinja, Django, Go, Liquid and Handlebars; then ERB and EJS; then PHP.
const TAGS: [(&str, &str); 5] =
    [("{%", "%}"), ("{{", "}}"), ("{#", "#}"), ("<%", "%>"), ("<?php", "")];
const TEMPLATE_FOLDERS: [&str; 7] =
    ["templates", "template", "jinja2", "layouts", "includes", "partials", "views"];
/// Their own HTML has `{{ }}` in it, and the web formatters know that.
const FRAMEWORKS: [&str; 4] = ["\"@angular/core\"", "\"angular\"", "\"vue\"", "\"nuxt\""];

/// What shows that the file is a template, in words for a person. `folders` are those above it.
pub fn sign(file: &Path, language: &str, folders: &[Arc<Folder>]) -> Option<String> {
    let is_named = |folder: &Arc<Folder>, names: &[&str]| {
        let name = folder.path.file_name().unwrap_or_default().to_string_lossy();
        names.contains(&name.trim_start_matches('_'))
    };
    let is_chart =
        |pair: &[Arc<Folder>]| is_named(&pair[0], &["templates"]) && pair[1].has("Chart.yaml");
    if folders.windows(2).any(is_chart) {
        return Some("it is among the templates of a Helm chart".to_owned());
    }
    // The repository's own name says nothing.
    let inner = &folders[..folders.len().saturating_sub(1)];
    let is_among_templates = inner.iter().any(|folder| is_named(folder, &TEMPLATE_FOLDERS));
    let find: fn(&str) -> Option<&str> = match language {
        "html" => any_tag,
        "yaml" => tag_in_yaml,
        "json" | "css" => tag_in_code,
        // The tools for SQL read templates, and those for components have a syntax like this.
        "sql" | "jinja" | "vue" | "svelte" | "astro" | "php" => return None,
        "markdown" if is_among_templates => any_tag,
        _ if is_among_templates => tag_in_code,
        _ => return None,
    };
    let text = source::read(file).ok()?;
    let has_framework = || {
        let declares = |folder: &Arc<Folder>| {
            FRAMEWORKS.iter().any(|package| folder.contains("package.json", package))
        };
        folders.iter().any(declares)
    };
    let tag = match find(&text)? {
        _ if language == "html" && !is_among_templates && has_framework() => {
            text.lines().flat_map(tags).map(|(_, tag)| tag).find(|tag| !tag.starts_with("{{"))?
        }
        tag => tag,
    };
    Some(format!("it has the template tag `{}`", clip(tag, 60)))
}

/// The tags that open and close on this line, each with the text before it.
fn tags(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.match_indices(['{', '<']).filter_map(|(at, _)| {
        let (before, rest) = line.split_at(at);
        let (open, close) = TAGS.iter().find(|(open, _)| rest.starts_with(open))?;
        // Minified code is one line, with a brace every few bytes.
        let near = &rest[open.len()..(0..=400).rfind(|end| rest.is_char_boundary(*end))?];
        Some((before, &rest[..open.len() + near.find(close)? + close.len()]))
    })
}

fn any_tag(text: &str) -> Option<&str> {
    text.lines().flat_map(tags).map(|(_, tag)| tag).next()
}

/// A tag where a statement or a value starts, and so outside any string.
fn tag_in_code(text: &str) -> Option<&str> {
    let is_at_start = |(before, tag): &(&str, &str)| {
        // JSX has `style={{ a }}`, with no space.
        let is_after_sign = before.ends_with(' ') && before.trim_end().ends_with(['=', ':', ','])
            || before.ends_with(['(', '[']);
        let is_in_string = ['"', '\'', '`'].iter().any(|it| before.matches(*it).count() % 2 == 1);
        let is_comment =
            ["//", "/*", "*", "#"].iter().any(|it| before.trim_start().starts_with(it));
        // Sass has `{#{$name}}`.
        (before.trim().is_empty() || is_after_sign && !is_in_string && !is_comment)
            && !tag.starts_with("{#")
    };
    text.lines().flat_map(tags).find(is_at_start).map(|(_, tag)| tag)
}

/// A tag that starts a key or a value. In a quoted or block string, as in Ansible, it is plain YAML.
fn tag_in_yaml(text: &str) -> Option<&str> {
    let mut block_indent = None;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let content = line.trim_start_matches(['\u{feff}', ' ', '-']);
        let depth = line.len() - line.trim_start().len();
        if block_indent.is_some_and(|indent| depth > indent) || content.starts_with('#') {
            continue;
        }
        let value = content.split_once(": ").map_or(content, |(_, value)| value.trim_start());
        let key_indent = if value == content { depth } else { line.len() - content.len() };
        // A quoted or plain string can go on in deeper lines, as a block does.
        let is_string = !value.ends_with(':') && !value.starts_with(['&', '!', '#', '[', '{']);
        block_indent = (is_string && !value.is_empty()).then_some(key_indent);
        let starts = [content, value, value.trim_start_matches(['[', ' '])];
        let first = |start| tags(start).next().filter(|(before, _)| before.is_empty());
        if let Some((_, tag)) = starts.into_iter().find_map(first) {
            return Some(tag);
        }
    }
    None
}
