//! Keeps a model's words from invoking skills. `$name` in a message loads that skill, even one that
//! the person has reserved for their own use.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::out::{list, text};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Skills {
    /// `None` while they are unknown, when any name may be a skill's.
    names: Option<Vec<String>>,
}

impl Skills {
    /// From the result of `skills/list`.
    pub fn read(result: &Value) -> Self {
        let names = |folders: &Vec<Value>| {
            let skills = folders.iter().flat_map(|folder| list(&folder["skills"]));
            skills.map(|skill| text(&skill["name"]).into()).collect()
        };
        Self { names: result["data"].as_array().map(names) }
    }

    /// Cuts the words after the first character of each mention. Codex looks for mentions in each
    /// piece by itself, and the model still gets every character.
    pub fn split_mentions<'w>(&self, words: &'w str) -> Vec<&'w str> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        for (at, sign) in words.match_indices(['$', '@']) {
            let name = &words[at + 1..];
            // `[$any](path)` and `[@any](path)` name a skill, an app or a plug-in by its path.
            let is_link = words[..at].ends_with('[') && !name.is_empty();
            if is_link || sign == "$" && self.begins_with_name(name) {
                pieces.push(&words[start..=at]);
                start = at + 1;
            }
        }
        pieces.push(&words[start..]);
        pieces
    }

    fn begins_with_name(&self, words: &str) -> bool {
        match &self.names {
            Some(names) => names.iter().any(|name| words.starts_with(name)),
            None => {
                words.starts_with(|first: char| first.is_alphanumeric() || "_-:".contains(first))
            }
        }
    }
}
