//! Tests that the reference pages match the code. Their tables are generated from the definitions of the tools,
//! settings and flags. `UPDATE_DOCS=1 cargo test reference` regenerates them.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, Command, CommandFactory};

use super::args::Cli;
use crate::api::TOOLS;
use crate::settings::table::GROUPS;

const START: &str = "<!-- From here to the end mark, this is generated: UPDATE_DOCS=1 cargo test reference -->\n";
const END: &str = "<!-- End mark -->\n";

fn in_project(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

fn check(page: &str, generated: &str) {
    let text = fs::read_to_string(in_project(page)).unwrap();
    let (before, rest) = text.split_once(START).expect("the page has a start mark");
    let (_, after) = rest.split_once(END).expect("the page has an end mark");
    let wanted = format!("{before}{START}{generated}\n{END}{after}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(in_project(page), &wanted).unwrap();
    } else {
        assert!(text == wanted, "{page} is out of date: run UPDATE_DOCS=1 cargo test reference");
    }
}

fn table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| {
        format!("| {} |\n", cells.iter().map(|c| c.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
    };
    let rows: String = rows.map(line).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n| {} |\n|{}\n{rows}", headings.join(" | "), "---|".repeat(headings.len()))
    }
}

#[test]
fn tools_page_is_up_to_date() {
    let section = |tool: &crate::api::tool::Tool| {
        let rows = tool.parameters.iter().map(|parameter| {
            let required = if parameter.is_required() { " (required)" } else { "" };
            vec![format!("`{}`{required}", parameter.name), parameter.expected(), parameter.description()]
        });
        format!("\n### `{}`\n\n{}\n{}", tool.name, tool.description, table(&["argument", "takes", "meaning"], rows))
    };
    check("docs/tools.md", &TOOLS.iter().map(section).collect::<String>());
}

#[test]
fn settings_page_is_up_to_date() {
    let mut page = String::new();
    for (group, settings) in GROUPS {
        let rows = settings.iter().map(|(setting, about)| {
            let default = if setting.default.is_empty() { String::new() } else { format!("`{}`", setting.default) };
            vec![format!("`{}`", setting.name), default, (*about).to_owned()]
        });
        page += &format!("\n## {group}\n{}", table(&["variable", "default", "meaning"], rows));
    }
    check("docs/settings.md", &page);
}

#[test]
fn commands_page_is_up_to_date() {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut page = format!("\n## Every command\n{}", flags(root.get_arguments().filter(|flag| flag.is_global_set())));
    describe_commands(&root, "", &mut page);
    check("docs/commands.md", &page);
}

fn describe_commands(parent: &Command, prefix: &str, page: &mut String) {
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = format!("{prefix}{}", command.get_name());
        if command.has_subcommands() {
            describe_commands(command, &format!("{name} "), page);
        } else {
            let own = command.get_arguments().filter(|flag| !flag.is_global_set() && flag.get_id() != "help");
            *page += &format!("\n## `{name}`\n\n{}.\n{}", command.get_about().expect("a command has help"), flags(own));
        }
    }
}

fn flags<'a>(flags: impl Iterator<Item = &'a Arg>) -> String {
    let row = |flag: &Arg| {
        let mut meaning = flag.get_help().expect("a flag has help").to_string().trim_end_matches('.').to_owned();
        if flag.get_action().takes_values() && flag.get_num_args().is_some_and(|count| count.takes_values()) {
            let choices: Vec<_> = flag.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
            if !choices.is_empty() {
                meaning += &format!(". One of {}", choices.join(", "));
            }
            meaning.extend(flag.get_default_values().iter().map(|value| format!(". Default {}", value.display())));
        }
        vec![format!("`{flag}`"), meaning]
    };
    table(&["argument", "meaning"], flags.map(row))
}

#[test]
fn deployment_files_set_only_known_settings() {
    let is_setting = |name: &str| GROUPS.iter().flat_map(|(_, group)| *group).any(|(setting, _)| setting.name == name);
    let others = ["AWS_", "POSTGRES_", "CRAWLER_", "MCP_BIND_ADDR", "S3_"];
    for file in [".env.example", "compose.yaml", "compose.replicas.yaml"] {
        let text = fs::read_to_string(in_project(file)).unwrap();
        let names = text.lines().filter_map(|line| line.trim_start_matches([' ', '#']).split_once([':', '=']));
        let is_variable = |name: &&str| name.contains('_') && name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
        let names: Vec<_> = names.map(|(name, _)| name).filter(is_variable).collect();
        assert!(!names.is_empty(), "{file}");
        for name in names {
            assert!(is_setting(name) || others.iter().any(|other| name.starts_with(other)), "{file}: {name}");
        }
    }
}

#[test]
fn registry_entry_has_this_version() {
    let entry: serde_json::Value = serde_json::from_slice(&fs::read(in_project("server.json")).unwrap()).unwrap();
    assert_eq!([&entry["version"], &entry["packages"][0]["version"]], [env!("CARGO_PKG_VERSION"); 2]);
}

#[test]
fn skill_and_instructions_use_the_current_tool_names() {
    let skill = fs::read_to_string(in_project("skills/crawler-mcp/SKILL.md")).unwrap();
    for tool in TOOLS {
        assert!(skill.contains(&format!("`{}`", tool.name)), "the skill leaves out {}", tool.name);
    }
    let words = crate::api::INSTRUCTIONS.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    let result_fields = ["next_offset", "next_url", "error_message", "retry_after_seconds", "fetched_at"];
    for word in words.filter(|word| word.trim_matches('_').contains('_') && !result_fields.contains(word)) {
        let is_known = TOOLS.iter().any(|tool| tool.name == word || tool.parameters.iter().any(|p| p.name == word));
        assert!(is_known, "the instructions name {word}");
    }
}

/// Returns the anchors that GitHub generates for a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |c: char| c.is_alphanumeric() || " -_".contains(c);
    headings.map(|heading| heading.to_lowercase().replace(|c| !is_kept(c), "").replace(' ', "-")).collect()
}

#[test]
fn links_between_pages_resolve() {
    let listed = |folder| fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut followed = 0;
    for page in listed(".").chain(listed("docs")).filter(|path| path.extension().is_some_and(|ending| ending == "md")) {
        let text = fs::read_to_string(&page).unwrap();
        let outside_code = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2));
        let links = outside_code.flat_map(|part| part.split("](").skip(1)).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|found| found == anchor);
            assert!(target.exists() && (anchor.is_empty() || has_anchor()), "{}: {link}", page.display());
            followed += 1;
        }
    }
    assert!(followed > 0);
}
