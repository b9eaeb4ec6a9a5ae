//! An agent's request, as a person needs to see it: the command, or the edit as a diff.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use lastword::PromptQuestion;
use lastword::agents::update::Diff;
use lastword::view::PromptView;
use serde_json::{Map, Value};
use similar::TextDiff;

use crate::terminal::{one_line, plain};

/// Each agent's names for the parts of an edit.
const PATHS: [&str; 5] = ["file_path", "filePath", "filepath", "path", "fileName"];
const OLD_TEXTS: [&str; 4] = ["old_string", "oldString", "oldText", "old_str"];
const NEW_TEXTS: [&str; 6] =
    ["new_string", "newString", "newText", "new_str", "content", "file_text"];
/// Codex's own reading of its command, and the rule that "always" would add.
const REPEATS_COMMAND: [&str; 2] = ["commandActions", "proposedExecpolicyAmendment"];
/// Fields whose usual values tell a person nothing.
const BOOKKEEPING: [&str; 3] =
    ["replace_all=false", r#"kind="command""#, r#"environmentId="local""#];
/// A diff that takes longer is shown less finely.
const DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(200);

/// In a few words.
pub fn gist(prompt: &PromptView) -> String {
    prompt
        .questions
        .first()
        .map_or_else(|| action(&prompt.tool, &input(prompt)), |it| it.text.to_string())
}

pub fn action(tool: &str, input: &Value) -> String {
    let paths = Vec::from_iter(parts(input).1.into_iter().map(|diff| diff.path));
    match command(input) {
        Some(command) => format!("$ {command}"),
        None if !paths.is_empty() => format!("Edit {}", paths.join(", ")),
        None if input.as_object().is_some_and(|fields| !fields.is_empty()) => {
            format!("{tool} {input}")
        }
        None => tool.into(),
    }
}

/// All of it, without colour.
pub fn whole(prompt: &PromptView) -> String {
    if !prompt.questions.is_empty() {
        return prompt.questions.iter().map(question).collect();
    }
    let mut text = anstream::StripStream::new(Vec::new());
    let _ = write(&mut text, prompt);
    String::from_utf8_lossy(&text.into_inner()).into()
}

pub fn question(asked: &PromptQuestion) -> String {
    let options = (1..).zip(&asked.options).map(|(number, it)| format!("  {number}. {it}\n"));
    let several = if asked.multiple { " (one or several, as in 1,2)" } else { "" };
    format!("{}{several}\n{}", asked.text, options.collect::<String>())
}

/// Every line is indented, so that none can pass for the command's own. No field is left out that
/// says something more.
pub fn write(out: &mut impl Write, prompt: &PromptView) -> io::Result<()> {
    let mut lines = |style: Style, text: &str| {
        plain(text).lines().try_for_each(|line| writeln!(out, "  {style}{line}{style:#}"))
    };
    let (input, bold) = (input(prompt), Style::new().bold());
    let (mut rest, diffs) = parts(&input);
    lines(Style::new(), &one_line(&prompt.tool))?;
    if let Some(command) = command(&input) {
        rest.retain(|name, _| name != "command" && !REPEATS_COMMAND.contains(&&**name));
        lines(bold, &format!("$ {}", command.replace('\n', "\n  ")))?;
    }
    for diff in diffs {
        let whole = if is_whole_file(&diff) {
            " (all of it; whatever it holds now is replaced)"
        } else {
            ""
        };
        lines(bold, &format!("{}{whole}", one_line(&diff.path)))?;
        for line in unified(&diff).lines() {
            let colour = match line.as_bytes().first() {
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            lines(colour, line)?;
        }
    }
    let says_more = |(name, value): &(String, Value)| {
        !BOOKKEEPING.contains(&&*format!("{name}={value}"))
            && value.as_str().is_none_or(|text| prompt.warning.as_deref() != Some(text))
    };
    for (name, value) in rest.into_iter().filter(says_more) {
        let value =
            value.as_str().map_or_else(|| value.to_string(), |text| text.replace('\n', "\n  "));
        lines(Style::new(), &format!("{name}: {value}"))?;
    }
    prompt.warning.iter().try_for_each(|it| lines(AnsiColor::Yellow.on_default(), it))
}

pub fn command(input: &Value) -> Option<String> {
    match &input["command"] {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => {
            words.iter().map(Value::as_str).collect::<Option<Vec<_>>>().map(shell_words::join)
        }
        _ => None,
    }
}

/// How many lines it adds and removes.
pub fn size(diff: &Diff) -> String {
    let lines = unified(diff);
    let count = |sign| lines.lines().filter(|line| line.starts_with(sign)).count();
    match is_whole_file(diff) {
        true => format!("the whole file, +{}", count('+')),
        false => format!("+{} -{}", count('+'), count('-')),
    }
}

/// The agent does not say what the file holds now, if it exists.
fn is_whole_file(diff: &Diff) -> bool {
    diff.old_text.is_none() && diff.patch.is_none()
}

fn input(prompt: &PromptView) -> Value {
    prompt.input.as_ref().and_then(|input| input.parse().ok()).unwrap_or_default()
}

/// The fields that are no part of an edit, and the edits.
fn parts(input: &Value) -> (Map<String, Value>, Vec<Diff>) {
    let (mut rest, mut diffs) = (input.as_object().cloned().unwrap_or_default(), Vec::new());
    diffs.extend(take_edit(&mut rest));
    // Codex lists its changes under a name, and ACP can give a list in place of the fields.
    let (name, list) = match rest.shift_remove("changes") {
        Some(changes) => ("changes", changes),
        None if input.is_object() || input.is_null() => return (rest, diffs),
        None => ("input", input.clone()),
    };
    let items = list.as_array().cloned().unwrap_or(vec![list]);
    for (number, item) in (1..).zip(items) {
        let mut fields = item.as_object().cloned().unwrap_or_default();
        let Some(diff) = take_edit(&mut fields) else {
            let words = item["content"].get("text").cloned();
            rest.insert(format!("{name} {number}"), words.unwrap_or(item));
            continue;
        };
        if let Some(kind) = fields.shift_remove("kind").filter(|kind| kind["type"] != "add") {
            let is_plain = kind["type"] == "update" && kind["move_path"].is_null();
            fields.extend((!is_plain).then(|| ("kind".into(), kind)));
        }
        fields.retain(|name, _| name != "type" && name != "_meta");
        rest.extend(
            fields.into_iter().map(|(name, value)| (format!("{name} of {}", diff.path), value)),
        );
        diffs.push(diff);
    }
    (rest, diffs)
}

fn take_edit(fields: &mut Map<String, Value>) -> Option<Diff> {
    let mut left = fields.clone();
    let mut take = |names: &[&str]| {
        let name = names.iter().find(|name| left.get(**name).is_some_and(Value::is_string))?;
        left.shift_remove(*name)?.as_str().map(String::from)
    };
    let mut diff = Diff::default();
    (diff.path, diff.patch) = (take(&PATHS)?, take(&["diff"]));
    if diff.patch.is_none() {
        (diff.old_text, diff.new_text) = (take(&OLD_TEXTS), Some(take(&NEW_TEXTS)?));
    }
    // For a file that is added or deleted, Codex's `diff` is the file's whole text.
    match left.get("kind").and_then(|kind| kind["type"].as_str()) {
        Some("add") => diff.new_text = diff.patch.take(),
        Some("delete") => diff.old_text = diff.patch.take(),
        _ => {}
    }
    *fields = left;
    Some(diff)
}

fn unified(diff: &Diff) -> String {
    diff.patch.clone().unwrap_or_else(|| {
        let [old, new] =
            [&diff.old_text, &diff.new_text].map(|it| it.as_deref().unwrap_or_default());
        let changes = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
        let whole = changes.unified_diff().missing_newline_hint(false).to_string();
        // The texts may be only a part of the file, so line numbers would mislead.
        let lines =
            whole.lines().skip(1).map(|line| if line.starts_with("@@") { "…" } else { line });
        Vec::from_iter(lines).join("\n")
    })
}
