//! From a line of an agent's output to a frame.

use serde_json::Value;

use crate::Step;

/// What marks the frame that ends a turn: Claude Code's, Codex's and ACP's.
const END_MARKS: [&str; 3] = [r#""type":"result""#, r#""turn/completed""#, r#""stopReason""#];
const SHOWN_CHARS: usize = 80;

/// Parses a line of an agent's output.
///
/// A frame is read even behind stray bytes, as when a plug-in sets the terminal's title and writes
/// no newline. JavaScript writes half of a surrogate pair where it cuts a text inside an emoji,
/// which reads as U+FFFD here, so that the rest of the frame is not lost.
pub fn parse_line(line: &str) -> serde_json::Result<Value> {
    serde_json::from_str(line).or_else(|_| {
        serde_json::from_str(&without_lone_surrogates(from_first_object(line).unwrap_or(line)))
    })
}

/// What to do about a line that [`parse_line`] refused. Mere text, such as a log line, is ignored.
pub(crate) fn unreadable(line: &str, error: &serde_json::Error) -> Vec<Step> {
    let Some(frame) = from_first_object(line) else { return Vec::new() };
    let beginning: String = frame.chars().take(SHOWN_CHARS).collect();
    let notice = format!("cannot read a frame of the agent's ({error}); it begins {beginning}");
    // If that was the turn's end, no other will come.
    let is_an_end = END_MARKS.iter().any(|mark| frame.contains(mark));
    [Step::Notice(notice)].into_iter().chain(is_an_end.then_some(Step::Active(false))).collect()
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
    fn a_frame_is_read_behind_stray_bytes() {
        assert_eq!(parse_line("\u{1b}]0;a {title}\u{7}{\"id\":1}").unwrap()["id"], 1);
    }

    #[test]
    fn an_unreadable_frame_is_reported_and_an_unreadable_end_is_not_waited_for() {
        let steps = |line| unreadable(line, &parse_line(line).unwrap_err());
        assert_eq!(steps("Loading plug-ins..."), []);
        assert!(matches!(steps(r#"{"type":"assistant","mess"#)[..], [Step::Notice(_)]));
        let end = steps(r#"{"id":3,"result":{"stopReason":"end_"#);
        assert!(matches!(end[..], [Step::Notice(_), Step::Active(false)]));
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
