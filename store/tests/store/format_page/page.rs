//! Finds the tables and the byte layouts in `docs/format.md`, and reads bytes by a layout.

use std::collections::HashMap;

const PAGE: &str = include_str!("../../../../docs/format.md");

/// The word that follows this phrase, without backticks or a full stop.
pub fn word_after(phrase: &str) -> String {
    let text = Vec::from_iter(PAGE.split_whitespace()).join(" ");
    let (_, rest) = text.split_once(phrase).unwrap_or_else(|| panic!("the page lacks {phrase:?}"));
    rest.split_whitespace().next().unwrap().trim_matches(['`', '.', ',']).into()
}

/// The cells of each row of the table whose first column has this title.
pub fn table(title: &str) -> Vec<Vec<&'static str>> {
    let head = format!("| {title} |");
    let rows = PAGE.lines().skip_while(|line| !line.starts_with(&head)).skip(2);
    let cells = |row: &'static str| row.trim_matches('|').split('|').map(str::trim).collect();
    rows.take_while(|line| line.starts_with('|')).map(cells).collect()
}

/// The first word in backticks.
pub fn quoted(text: &str) -> &str {
    text.split('`').nth(1).unwrap_or(text)
}

/// The bytes of `u8`, `u16` and so on.
pub fn width(integer: &str) -> Option<usize> {
    Some(integer.strip_prefix('u')?.parse::<usize>().ok()? / 8)
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    assert!(bytes.len() <= 8, "a number of {} bytes", bytes.len());
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// A line such as `length u32 | name [length]`, as the name and the type of each field.
pub struct Layout(Vec<(&'static str, &'static str)>);

impl Layout {
    /// The layouts under this heading, in order.
    pub fn under<const N: usize>(heading: &str) -> [Self; N] {
        let (_, rest) = PAGE.split_once(&format!("\n## {heading}\n")).unwrap();
        let section = rest.split("\n## ").next().unwrap();
        let lines = section.split("```text\n").skip(1).map(|block| block.lines().next().unwrap());
        let field = |text: &'static str| text.rsplit_once(' ').unwrap_or((text, "no type"));
        let layouts =
            Vec::from_iter(lines.map(|line| Self(line.split(" | ").map(field).collect())));
        layouts.try_into().unwrap_or_else(|_| panic!("{heading} should have {N} layouts"))
    }

    /// Takes the fields off the start of `rest`.
    pub fn read<'a>(&self, rest: &mut &'a [u8]) -> Fields<'a> {
        let mut fields = Fields { all: rest, by_name: HashMap::new() };
        for &(name, kind) in &self.0 {
            let length = match (width(kind), name.strip_suffix(" ×")) {
                (Some(width), None) => width,
                (Some(width), Some(count)) => width * fields.number(count) as usize,
                (None, _) => {
                    let length = kind.trim_matches(['[', ']']);
                    length.parse().unwrap_or_else(|_| fields.number(length) as usize)
                }
            };
            let bytes = rest.split_off(..length);
            fields.by_name.insert(name, bytes.unwrap_or_else(|| panic!("`{name}` is cut short")));
        }
        fields.all = &fields.all[..fields.all.len() - rest.len()];
        fields
    }

    /// Joins the values in the layout's order, each cut to its field's length.
    pub fn write(&self, values: &[(&str, &[u8])]) -> Vec<u8> {
        let values = HashMap::<_, _>::from_iter(values.iter().copied());
        let field = |&(name, kind): &(&str, &str)| {
            let length = width(kind).or(kind.trim_matches(['[', ']']).parse().ok()).unwrap();
            values[name][..length].to_vec()
        };
        self.0.iter().flat_map(field).collect()
    }
}

/// What a [`Layout`] found.
pub struct Fields<'a> {
    pub all: &'a [u8],
    by_name: HashMap<&'static str, &'a [u8]>,
}

impl<'a> Fields<'a> {
    pub fn bytes(&self, name: &str) -> &'a [u8] {
        self.by_name.get(name).unwrap_or_else(|| panic!("the page has no field `{name}` here"))
    }

    pub fn number(&self, name: &str) -> u64 {
        little_endian(self.bytes(name))
    }
}
