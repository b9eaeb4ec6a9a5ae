//! The conversation's thoughts, tool calls, plan and usage, for a host to draw.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::out::{Out, list, owned, text};
use crate::update::{Diff, PlanEntry, ToolCall, ToolKind, ToolStatus, Update, Usage, text_of};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Updates {
    /// The item whose thoughts arrive in pieces, and so must not be shown again when it is whole.
    streamed_item: Value,
    /// Codex repeats its last count of tokens when only its rate limits have changed.
    counted: Value,
}

impl Updates {
    pub fn heard(&mut self, out: &mut Out, method: &str, params: &Value) {
        let item = &params["item"];
        match method {
            "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta" => {
                self.streamed_item = params["itemId"].clone();
                out.think(text(&params["delta"]));
            }
            "item/completed" if item["type"] == "reasoning" => {
                let was_streamed = self.streamed_item.take() == item["id"];
                if !was_streamed {
                    out.think(&text_of(&item["summary"]).unwrap_or_default());
                }
            }
            "item/started" | "item/completed" => {
                if let Some(call) = tool_call(item, method == "item/completed") {
                    out.update(Update::ToolCall(call.into()));
                }
            }
            "turn/plan/updated" => {
                let entries = list(&params["plan"]).iter().map(|entry| PlanEntry {
                    content: text(&entry["step"]).into(),
                    status: ToolStatus::read(&entry["status"]),
                });
                out.update(Update::Plan(entries.collect()));
            }
            "thread/tokenUsage/updated" => self.count(out, &params["tokenUsage"]),
            _ => {}
        }
    }

    fn count(&mut self, out: &mut Out, usage: &Value) {
        if self.counted != usage["total"] {
            self.counted = usage["total"].clone();
            out.update(Update::Usage(Usage {
                input_tokens: usage["last"]["inputTokens"].as_u64(),
                output_tokens: usage["last"]["outputTokens"].as_u64(),
                context_tokens: usage["last"]["totalTokens"].as_u64(),
                context_window: usage["modelContextWindow"].as_u64(),
                total_cost_usd: None,
            }));
        }
    }
}

fn tool_call(item: &Value, is_over: bool) -> Option<ToolCall> {
    let field = |name: &str| text(&item[name]).to_owned();
    let diffs = Vec::from_iter(list(&item["changes"]).iter().map(diff));
    let paths = || Vec::from_iter(diffs.iter().map(|diff| diff.path.as_str())).join(", ");
    let (kind, title, input) = match text(&item["type"]) {
        "commandExecution" => (ToolKind::Execute, field("command"), &["command", "cwd"][..]),
        "fileChange" => (ToolKind::Edit, format!("Edit {}", paths()), &[][..]),
        "mcpToolCall" => {
            (ToolKind::Other, format!("{}: {}", field("server"), field("tool")), &[][..])
        }
        "dynamicToolCall" => (ToolKind::Other, field("tool"), &[][..]),
        "collabAgentToolCall" => (ToolKind::Think, field("tool"), &["prompt"][..]),
        "webSearch" => (ToolKind::Fetch, format!("Search {}", field("query")), &["query"][..]),
        "imageView" => (ToolKind::Read, format!("View {}", field("path")), &["path"][..]),
        _ => return None,
    };
    let own_input = || input.iter().map(|&name| (name, item[name].clone())).collect();
    let outputs = [&item["aggregatedOutput"], &item["result"], &item["error"]["message"]];
    Some(ToolCall {
        id: field("id"),
        title,
        kind,
        status: match item.get("status") {
            Some(status) => ToolStatus::read(status),
            None if is_over => ToolStatus::Completed,
            None => ToolStatus::InProgress,
        },
        input: item.get("arguments").cloned().unwrap_or_else(own_input),
        output: outputs.into_iter().find_map(text_of),
        diffs,
    })
}

/// For a file that is added or deleted, Codex's `diff` is the file's whole text.
fn diff(change: &Value) -> Diff {
    let (path, words) = (text(&change["path"]).into(), owned(&change["diff"]));
    match text(&change["kind"]["type"]) {
        "add" => Diff { path, new_text: words, ..Diff::default() },
        "delete" => Diff { path, old_text: words, new_text: Some(String::new()), patch: None },
        _ => Diff { path, patch: words, ..Diff::default() },
    }
}
