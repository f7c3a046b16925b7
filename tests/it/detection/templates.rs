//! Files that only look like a language, and those that a tool reads only through a plugin.

use super::project;
use crate::support::{assert_has, link, toolbox};

const SETTINGS: (&str, &str) = (".prettierrc", "{}\n");
const CHART: (&str, &str) = ("chart/Chart.yaml", "apiVersion: v2\nname: c\n");

#[test]
#[ignore = "needs real tools"]
fn a_template_stays_as_written_and_explain_says_why() {
    let project = project(&[SETTINGS, CHART]).with_node("node");
    let cases = [
        ("shop/templates/a.html", "{% load static %}\n{% load tz %}\n<p   >a</p>\n", "{% load"),
        ("mail/a.html", "<p   >{{ .Name }}</p>\r\n", "{{ .Name }}"),
        ("views/a.html", "<p   ><%= name %></p>\n", "<%= name %>"),
        ("chart/templates/a.yaml", "{{- if .Values.on }}\na:   1\n{{- end }}\n", "Helm chart"),
        ("deploy/a.yml", "\u{feff}name:   {{ app }}\n", "{{ app }}"),
        ("deploy/a.json", "{\"port\":   {{ port }}}\n", "{{ port }}"),
        ("templates/a.js", "const a   = {{ value }};\n", "{{ value }}"),
    ];
    project.prompt();
    for (file, text, sign) in cases {
        project.agent_writes(file, text).assert_silent();
        let explanation = project.explanation(file);
        assert_has(&explanation, "Not prettier: ");
        assert_has(&explanation, sign);
    }
    assert!(!project.stop().blocks());
    cases.iter().for_each(|(file, text, _)| assert_eq!(project.read(file), *text));
}

#[test]
fn braces_in_strings_and_in_a_frameworks_html_make_no_template() {
    let project = project(&[SETTINGS, CHART]);
    project.write("web/package.json", r#"{"dependencies": {"@angular/core": "19"}}"#);
    for (file, text) in [
        (".github/workflows/a.yml", "env:\n  A: ${{ secrets.A }}\n"),
        ("play.yml", "- name: \"{{ item }}\"\n  shell: |\n    {{ command }}\n"),
        ("chart/values.yaml", "a: 1\n"),
        ("locale.json", "{\"hello\": \"Hello, {{name}}\"}\n"),
        ("views/a.jsx", "const a = <p style={{ top: 0 }} />;\n"),
        ("web/src/a.component.html", "<p>{{ name }}</p>\n"),
        ("README.md", "Write {% raw %} there.\n"),
    ] {
        project.write(file, text);
        assert_eq!(project.tools(file), "prettier", "{file}");
    }
}

#[test]
#[ignore = "needs real tools"]
fn a_template_is_formatted_where_the_project_names_a_parser_for_it() {
    let settings = r#"export default {
        plugins: ["prettier-plugin-jinja-template"],
        overrides: [{ files: ["templates/*.html"], options: { parser: "jinja-template" } }],
    };"#;
    let project =
        project(&[("prettier.config.mjs", settings)]).with_node("frameworks").waiting_for_linters();
    let messy = "{% if a %}<p   >a</p>{% endif %}\n";
    project.prompt();
    project.agent_writes("templates/a.html", messy);
    project.agent_writes("other/a.html", messy);
    assert_eq!(project.read("templates/a.html"), "{% if a %}<p>a</p>{% endif %}\n");
    assert_eq!(project.read("other/a.html"), messy);
}

#[test]
#[ignore = "needs real tools"]
fn templates_get_djlint_where_it_is_configured() {
    let project = project(&[SETTINGS, ("pyproject.toml", "[tool.djlint]\nprofile = 'django'\n")])
        .waiting_for_linters();
    link(&toolbox("frameworks").join(".venv"), &project.path(".venv"));
    project.prompt();
    let answer = project.agent_writes("templates/a.html", "<img src=\"{{a}}\">\n");
    assert_eq!(project.read("templates/a.html"), "<img src=\"{{ a }}\">\n");
    assert_has(answer.for_agent(), "H013");
}

#[test]
#[ignore = "needs real tools"]
fn components_are_formatted_with_the_projects_plugins() {
    let plugins = r#"{"plugins": ["prettier-plugin-svelte", "prettier-plugin-astro"]}"#;
    let project = project(&[(".prettierrc", plugins)]).with_node("frameworks");
    project.prompt();
    for (file, messy, formatted) in [
        ("A.svelte", "<p   >a</p>\n", "<p>a</p>\n"),
        ("B.astro", "<p   >a</p>\n", "<p>a</p>\n"),
        ("C.vue", "<template><p   >{{ a }}</p></template>\n", "  <p>{{ a }}</p>\n"),
        ("d.mdx", "*  <A />\n", "- <A />\n"),
        ("e.graphql", "{a}\n", "{\n  a\n}\n"),
    ] {
        project.agent_writes(file, messy);
        assert_has(&project.read(file), formatted);
    }
}

#[test]
fn a_component_gets_no_tool_that_lacks_its_plugin() {
    let project = project(&[SETTINGS, ("eslint.config.js", "export default [];\n")]);
    assert_eq!([project.tools("A.svelte"), project.tools("B.vue")], ["", "prettier"]);
    assert_has(&project.explanation("A.svelte"), "such as prettier-plugin-svelte");
}

#[test]
#[ignore = "needs real tools"]
fn a_vue_file_is_linted_with_the_projects_plugin() {
    let settings =
        "import vue from 'eslint-plugin-vue';\nexport default vue.configs['flat/essential'];\n";
    let project =
        project(&[("eslint.config.mjs", settings)]).with_node("frameworks").waiting_for_linters();
    project.prompt();
    let text = "<template><ul><li v-for=\"x in 3\">{{ x }}</li></ul></template>\n";
    assert_has(project.agent_writes("CardList.vue", text).for_agent(), "vue/require-v-for-key");
}
