//! From a line of an agent's output to its frames.

mod thinned;

use std::fmt;

use lastword_core::Timestamp;
use serde::de::{DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value, json};

use crate::{Step, Translator};
use thinned::Thinned;

/// A longer line is thinned as it is parsed.
pub const LARGE_LINE_BYTES: usize = 256 << 10;
const SHOWN_CHARS: usize = 80;
/// The fields that say what kind of frame it is, in any of the protocols.
const ENVELOPE: [&str; 4] = ["id", "method", "type", "request_id"];

/// Parses a line of an agent's output.
///
/// A frame is read even between stray bytes, as when a plug-in sets the terminal's title and writes
/// no newline. JavaScript writes half of a surrogate pair where it cuts a text inside an emoji,
/// which reads as U+FFFD here, so that the rest of the frame is not lost.
pub fn parse_line(line: &str) -> serde_json::Result<Value> {
    frames(line).map(|frames| frames.into_iter().next().unwrap_or_default())
}

/// The frames on one line.
#[derive(Clone, Debug)]
pub struct Frames(Vec<Value>);

impl Frames {
    pub(crate) fn whole(line: &str) -> serde_json::Result<Self> {
        frames(line).map(Self)
    }

    /// Of a large frame, the ends of the longest lists and objects are left out. A request stays whole,
    /// since a person must see all that they allow, and the agent may get it back.
    pub fn thinned(line: &str) -> serde_json::Result<Self> {
        if line.len() <= LARGE_LINE_BYTES {
            return Self::whole(line);
        }
        let is_cut_request = |Thinned { frame, is_cut }: &Thinned| {
            let has = |name| frame.get(name).is_some();
            *is_cut && (frame["type"] == "control_request" || has("method") && has("id"))
        };
        match frames::<Thinned>(line)? {
            all if all.iter().any(is_cut_request) => Self::whole(line),
            all => Ok(Self(all.into_iter().map(|it| it.frame).collect())),
        }
    }

    pub(crate) fn tell(
        self,
        translator: &mut (impl Translator + ?Sized),
        now: Timestamp,
    ) -> Vec<Step> {
        self.0.into_iter().flat_map(|frame| translator.heard_frame(&frame, now)).collect()
    }
}

/// There is at least one. Two writers to one pipe can put several on a line.
fn frames<T: DeserializeOwned>(line: &str) -> serde_json::Result<Vec<T>> {
    let error = match serde_json::from_str(line) {
        Ok(frame) => return Ok(vec![frame]),
        Err(error) => error,
    };
    let mended = without_lone_surrogates(from_first_object(line).unwrap_or(line));
    let mut values = serde_json::Deserializer::from_str(&mended).into_iter();
    let first = values.next().ok_or(error)??;
    Ok([first].into_iter().chain(values.map_while(Result::ok)).collect())
}

/// What to do about a line that [`frames`] refused: a frame to translate in its place, so that
/// nobody waits for ever, and further steps. Mere text, such as a log line, gives `Null` and none.
pub(crate) fn unreadable(line: &str, error: &serde_json::Error) -> (Value, Vec<Step>) {
    let Some(frame) = from_first_object(line) else { return (Value::Null, Vec::new()) };
    let beginning: String = frame.chars().take(SHOWN_CHARS).collect();
    let notice = format!("cannot read a frame of the agent's ({error}); it begins {beginning}");
    let mut steps = vec![Step::Notice(notice.clone())];

    let envelope = envelope(frame);
    let (id, method, kind) = (&envelope["id"], &envelope["method"], &envelope["type"]);
    let ends_a_prompt = envelope["error"] == true || frame.contains(r#""stopReason""#);
    if kind == "result" || method == "turn/completed" {
        steps.push(Step::Active(false));
    }
    let substitute = if kind == "control_request" {
        // Each translator refuses a request that it does not know.
        json!({"type": kind, "request_id": envelope["request_id"]})
    } else if !id.is_null() && !method.is_null() {
        json!({"id": id, "method": "unreadable"})
    } else if !id.is_null() && ends_a_prompt {
        json!({"id": id, "error": {"message": notice, "data": {"errorKind": "unknown"}}})
    } else {
        Value::Null
    };
    (substitute, steps)
}

/// The [`ENVELOPE`] as far as it can be read, with `true` for each other field that begins.
fn envelope(frame: &str) -> Value {
    struct Fields<'m>(&'m mut Map<String, Value>);
    impl<'j> Visitor<'j> for Fields<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a frame")
        }

        fn visit_map<M: MapAccess<'j>>(self, mut fields: M) -> Result<(), M::Error> {
            while let Some(name) = fields.next_key::<String>()? {
                if ENVELOPE.contains(&name.as_str()) {
                    self.0.insert(name, fields.next_value()?);
                } else {
                    self.0.insert(name, true.into());
                    fields.next_value::<IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }
    let mut fields = Map::new();
    let _ = serde_json::Deserializer::from_str(frame).deserialize_map(Fields(&mut fields));
    fields.into()
}

fn from_first_object(line: &str) -> Option<&str> {
    line.find("{\"").map(|start| &line[start..])
}

fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let (length, is_lone) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(0xd800..0xe000), _) => (6, true),
            _ => (if rest.starts_with(r"\\") { 2 } else { 1 }, false),
        };
        mended += if is_lone { "\u{fffd}" } else { &rest[..length] };
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_read_between_stray_bytes() {
        let line = "\u{1b}]0;a {title}\u{7}{\"id\":1}{\"id\":2}\u{1b}]0;more\u{7}";
        assert_eq!(frames::<Value>(line).unwrap(), [json!({"id": 1}), json!({"id": 2})]);
    }

    #[test]
    fn a_large_frame_keeps_its_texts_and_its_other_fields_and_a_request_keeps_all() {
        let (many, text) = (vec![json!({"f": 1}); 100_000], "x".repeat(LARGE_LINE_BYTES));
        let frame = json!({"a": {"many": many, "text": text}, "method": "update", "z": [1.5, -2, null, true]});
        let Frames(read) = Frames::thinned(&frame.to_string()).unwrap();
        let kept = read[0]["a"]["many"].as_array().unwrap();
        assert!((10_000..40_000).contains(&kept.len()) && kept[0] == many[0]);
        assert!(read[0]["a"]["text"] == text && read[0]["z"] == frame["z"]);

        for request in [
            json!({"a": many, "id": 1, "method": "ask"}),
            json!({"a": many, "type": "control_request"}),
        ] {
            assert!(Frames::thinned(&request.to_string()).unwrap().0 == [request]);
        }
    }

    fn salvage(line: &str) -> (Value, Vec<Step>) {
        unreadable(line, &Frames::whole(line).unwrap_err())
    }

    #[test]
    fn an_unreadable_frame_is_reported_and_a_log_line_is_not() {
        assert_eq!(salvage("Loading plug-ins..."), (Value::Null, vec![]));
        for line in [r#"{"type":"assistant","mess"#, r#"[debug] got {"stopReason":"end_turn" …"#]
        {
            let (substitute, steps) = salvage(line);
            assert!(substitute.is_null() && matches!(steps[..], [Step::Notice(_)]), "{steps:?}");
        }
    }

    #[test]
    fn an_unreadable_end_is_not_waited_for() {
        assert_eq!(salvage(r#"{"type":"result","subt"#).1.last(), Some(&Step::Active(false)));
        for reply in [r#"{"id":3,"result":{"stopReason":"end_"#, r#"{"id":3,"error":{"co"#] {
            let (substitute, _) = salvage(reply);
            assert!(substitute["id"] == 3 && substitute["error"].is_object(), "{substitute}");
        }
    }

    #[test]
    fn a_request_that_nests_too_deep_is_still_answered() {
        let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
        let request = format!(r#"{{"method":"ask","params":{deep},"id":3}}"#);
        assert_eq!(salvage(&request).0, json!({"id": 3, "method": "unreadable"}));
        let request = format!(r#"{{"type":"control_request","request_id":"r","request":{deep}}}"#);
        assert_eq!(salvage(&request).0, json!({"type": "control_request", "request_id": "r"}));
    }

    #[test]
    fn only_half_pairs_are_replaced() {
        let parsed = parse_line(r#""\ud83d\ud83d\ude00 \\ud83d \ude00\n\ud83d""#).unwrap();
        assert_eq!(parsed, "\u{fffd}😀 \\ud83d \u{fffd}\n\u{fffd}");
        for broken in [r#""\ud83"#, r#""\ué€€"#, "\\"] {
            assert!(parse_line(broken).is_err());
        }
    }
}
