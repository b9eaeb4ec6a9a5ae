use serde_json::Value;

/// Parses a line of an agent's output. JavaScript writes half of a surrogate pair where it cuts a
/// text inside an emoji, which reads as U+FFFD here, so that the rest of the frame is not lost.
pub fn parse_line(line: &str) -> serde_json::Result<Value> {
    serde_json::from_str(line).or_else(|_| serde_json::from_str(&without_lone_surrogates(line)))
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
    fn only_half_pairs_are_replaced() {
        let parsed = parse_line(r#""\ud83d\ud83d\ude00 \\ud83d \ude00\n\ud83d""#).unwrap();
        assert_eq!(parsed, "\u{fffd}😀 \\ud83d \u{fffd}\n\u{fffd}");
        for broken in [r#""\ud83"#, r#""\ué€€"#, "\\"] {
            assert!(parse_line(broken).is_err());
        }
    }
}
