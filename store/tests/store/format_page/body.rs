//! Decodes bodies by `docs/schema.txt` and the page's table of encodings.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::page::{self, little_endian};

const SCHEMA: &str = include_str!("../../../../docs/schema.txt");

pub struct Decoder {
    /// The lines of each definition, by its first: `struct Name` or `enum Name`.
    definitions: HashMap<&'static str, Vec<&'static str>>,
    /// The first byte of a long number, and how many bytes follow it.
    widths: HashMap<u8, usize>,
}

impl Decoder {
    pub fn new() -> Self {
        let mut definitions = HashMap::<_, Vec<_>>::new();
        let mut current = "";
        for line in SCHEMA.lines().filter(|line| !line.is_empty()) {
            match line.strip_prefix("  ") {
                Some(member) => definitions.entry(current).or_default().push(member),
                None => current = line,
            }
        }
        let row = page::table("Type").into_iter().find(|row| row[0] == "Other numbers").unwrap();
        let (_, long) = row[1].split_once("Otherwise").unwrap();
        let words = || long.split([' ', ',', '.']);
        let markers = words().filter_map(|word| word.parse().ok());
        Self { definitions, widths: markers.zip(words().filter_map(page::width)).collect() }
    }

    /// A value of this type that takes exactly these bytes. An enum becomes `[variant, fields]`.
    pub fn decode(&self, kind: &str, mut body: &[u8]) -> Value {
        let value = self.value(kind, &mut body);
        assert!(body.is_empty(), "{} bytes follow the {kind} {value}", body.len());
        value
    }

    fn value(&self, kind: &str, rest: &mut &[u8]) -> Value {
        if let Some(inner) = kind.strip_suffix('?') {
            return if flag(rest) { self.value(inner, rest) } else { Value::Null };
        }
        if let Some(inner) = kind.strip_prefix('[').and_then(|kind| kind.strip_suffix(']')) {
            let (item, count) = match inner.rsplit_once("; ") {
                Some((item, count)) => (item, count.parse().unwrap()),
                None => (inner, self.number(rest)),
            };
            return (0..count).map(|_| self.value(item, rest)).collect();
        }
        match kind {
            "bool" => flag(rest).into(),
            "u8" => take(rest, 1)[0].into(),
            "u16" | "u32" | "u64" => self.number(rest).into(),
            "str" => {
                let length = self.number(rest) as usize;
                str::from_utf8(take(rest, length)).unwrap().into()
            }
            _ => self.defined(kind, rest),
        }
    }

    fn defined(&self, name: &str, rest: &mut &[u8]) -> Value {
        if let Some(fields) = self.definitions.get(format!("struct {name}").as_str()) {
            return self.fields(fields.iter().copied(), rest);
        }
        let variants = self.definitions.get(format!("enum {name}").as_str());
        let variants = variants.unwrap_or_else(|| panic!("the schema has no type {name}"));
        let number = format!("{} ", self.number(rest));
        let variant = variants.iter().find_map(|line| line.strip_prefix(&number));
        let variant = variant.unwrap_or_else(|| panic!("{name} has no variant {number}"));
        match variant.trim_end_matches(')').split_once('(') {
            Some((variant, fields)) => json!([variant, self.fields(fields.split(", "), rest)]),
            None => json!([variant, {}]),
        }
    }

    /// A field without a name goes by its type.
    fn fields<'f>(&self, fields: impl Iterator<Item = &'f str>, rest: &mut &[u8]) -> Value {
        let named = fields.map(|field| field.split_once(": ").unwrap_or((field, field)));
        named.map(|(name, kind)| (name, self.value(kind, rest))).collect()
    }

    fn number(&self, rest: &mut &[u8]) -> u64 {
        let first = take(rest, 1)[0];
        self.widths.get(&first).map_or(first.into(), |&width| little_endian(take(rest, width)))
    }
}

fn flag(rest: &mut &[u8]) -> bool {
    let byte = take(rest, 1)[0];
    assert!(byte <= 1, "{byte} is neither 0 nor 1");
    byte == 1
}

fn take<'a>(rest: &mut &'a [u8], length: usize) -> &'a [u8] {
    rest.split_off(..length).unwrap_or_else(|| panic!("a body is cut short"))
}
