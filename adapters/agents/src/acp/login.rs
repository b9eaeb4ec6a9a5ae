//! Chooses how to log in, once an agent has asked for that.

use serde_json::Value;

use crate::out::text;

/// The id of the method to give to `authenticate`. `wanted` is the host's choice.
pub(super) fn choose<'m>(methods: &'m [Value], wanted: Option<&str>) -> Option<&'m str> {
    let method = match (wanted, methods) {
        (Some(wanted), _) => methods.iter().find(|method| method["id"] == wanted),
        (None, [lone]) if !seems_interactive(lone) => Some(lone),
        (None, _) => None,
    };
    // ACP forbids giving such a method to `authenticate`.
    method.filter(|method| method["type"] != "terminal")?["id"].as_str()
}

/// What to tell a person whose agent wants a login.
pub(super) fn advice(reason: &str, methods: &[Value], wanted: Option<&str>) -> String {
    let reason = reason.trim_end_matches('.');
    let mut advice =
        format!("the agent is not logged in ({reason}); run it by itself once, and log in");
    let callable = methods.iter().filter(|method| method["type"] != "terminal");
    let named: Vec<_> = callable
        .map(|method| format!("{} ({})", text(&method["id"]), text(&method["name"])))
        .collect();
    if !named.is_empty() {
        advice += &format!(", or give one of its methods as --auth-method: {}", named.join(", "));
    }
    if let Some(wanted) = wanted.filter(|_| choose(methods, wanted).is_none()) {
        advice += &format!("; {wanted:?} is not one that lastword can use");
    }
    advice
}

/// ACP marks only a login in a terminal. One in a browser shows only in its words.
fn seems_interactive(method: &Value) -> bool {
    let marks = &method["_meta"];
    let words = ["id", "name", "description"].map(|name| text(&method[name])).join(" ");
    let words = words.to_lowercase();
    marks["type"] == "terminal"
        || marks["terminal-auth"].is_object()
        || ["terminal", "browser", "oauth", "device"].iter().any(|sign| words.contains(sign))
}
