//! A scenario's `?` lines.

use std::fmt::Debug;

use serde_json::Value;

use crate::story::{Checked, Story, millis, typed};

impl Story {
    pub fn check(&self, words: &[&str]) -> Checked {
        let in_digest = self.session == "w" && matches!(words[0], "digest" | "entry");
        let view = self.view(if in_digest { "o" } else { &self.session });
        let rows = |list: &str| view[list].as_array().cloned().unwrap_or_default();
        let named =
            |list, field: &str, name: &str| rows(list).into_iter().find(|it| it[field] == name);
        let nth =
            |list, number: &str| rows(list).get(number.parse::<usize>().unwrap() - 1).cloned();

        match words {
            ["why", question, wanted @ ..] => self.check_why(question, wanted),
            ["turn", name, pairs @ ..] => fields(named("turns", "turn", name), pairs),
            ["stop", number, pairs @ ..] => fields(nth("stops", number), pairs),
            ["entry", number, pairs @ ..] => fields(nth("digest", number), pairs),
            ["send", name, state, pairs @ ..] => {
                let state = format!("state={state}");
                fields(named("sends", "send", name), &[&[state.as_str()], pairs].concat())
            }
            ["stops", wanted @ ..] => {
                list(&rows("stops"), wanted, |it| brief(it, &["reason", "turn"]))
            }
            ["digest", wanted @ ..] => list(&rows("digest"), wanted, |it| brief(it, &["kind"])),
            ["waits", wanted @ ..] => list(&rows("waits"), wanted, |it| brief(it, &["wait"])),
            ["effects", wanted @ ..] => {
                list(&rows("effects"), wanted, |it| match it["notice"].as_str() {
                    Some(notice) => format!("wrap_up:{notice}"),
                    None if it["send"] == view["briefing"]["send"] && !it["send"].is_null() => {
                        "briefing".into()
                    }
                    None => brief(it, &["kind", "send", "turn"]),
                })
            }
            ["told", pieces @ ..] => {
                let briefing = view["briefing"]["send"].as_str().unwrap_or_default();
                let text = named("sends", "send", briefing).ok_or("there is no briefing")?;
                let text = text["text"].as_str().unwrap_or_default();
                let has_all = pieces.iter().all(|piece| text.contains(piece));
                if has_all { Ok(()) } else { Err(format!("got {text:?}")) }
            }
            ["deadline", "none"] => same(self.state.next_deadline(), None),
            ["deadline", time] => same(self.state.next_deadline(), Some(millis(time).into())),
            pairs => fields(Some(view.clone()), pairs),
        }
    }
}

fn fields(row: Option<Value>, pairs: &[&str]) -> Checked {
    let row = row.ok_or("it is not in the view")?;
    pairs.iter().try_for_each(|pair| {
        let (name, text) = pair.split_once('=').unwrap();
        let got = row.pointer(&format!("/{}", name.replace('.', "/")));
        same(got, Some(&typed(name, text))).map_err(|problem| format!("{name}: {problem}"))
    })
}

fn list(rows: &[Value], wanted: &[&str], name: impl Fn(&Value) -> String) -> Checked {
    let names: Vec<_> = rows.iter().map(name).collect();
    same(if names.is_empty() { "none".into() } else { names.join(" ") }, wanted.join(" "))
}

fn brief(row: &Value, names: &[&str]) -> String {
    names.iter().filter_map(|name| row[name].as_str()).collect::<Vec<_>>().join(":")
}

fn same<T: PartialEq + Debug>(got: T, wanted: T) -> Checked {
    if got == wanted { Ok(()) } else { Err(format!("got {got:?}")) }
}
