//! The text of a prompt. ACP cannot mark words as a model's, so they are disarmed instead.

use super::vendor::Vendor;
use crate::mcp::SERVER;

const NOT_A_COMMAND: &str = "Message:\n";
const ESCAPED_MENTIONS: &str =
    "\n\n(A backslash was put before each at sign above. Read the text without it.)";

/// Whether an agent may run this as a command of its own, in place of asking its model.
pub(super) fn may_be_command(text: &str) -> bool {
    // JavaScript also trims a byte-order mark.
    let is_blank = |character: char| character.is_whitespace() || character == '\u{feff}';
    text.trim_start_matches(is_blank).starts_with(['/', '$', '!'])
}

/// The same words, with none of the powers of a person's typing. The changes are visible, since a
/// model would copy an invisible character into its work.
pub(super) fn verbatim(text: &str, vendor: Vendor) -> String {
    let opening = if may_be_command(text) { NOT_A_COMMAND } else { "" };
    if vendor.may_expand_mentions() && text.contains('@') {
        return format!("{opening}{}{ESCAPED_MENTIONS}", text.replace('@', r"\@"));
    }
    format!("{opening}{text}")
}

/// For a model that must search for a tool before it can call it.
pub(super) fn with_tool_names(text: &str) -> String {
    format!(
        "{text}\n\n(If you do not see the tools of the MCP server `{SERVER}`, load them with your \
         tool search. Their full names begin with `mcp__{SERVER}__`; a worker reports with \
         `mcp__{SERVER}__report`.)"
    )
}
