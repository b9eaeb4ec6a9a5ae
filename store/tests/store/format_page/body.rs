//! Decodes bodies by a schema, such as `docs/schema.txt`, and the page's table of encodings.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::page::{self, little_endian};

pub const SCHEMA: &str = include_str!("../../../../docs/schema.txt");

pub struct Decoder {
    /// The lines of each definition, by its first: `struct Name` or `enum Name`.
    definitions: HashMap<&'static str, Vec<&'static str>>,
    /// The first byte of a long number, and how many bytes follow it.
    widths: HashMap<u8, usize>,
}

impl Decoder {
    pub fn new(schema: &'static str) -> Self {
        let mut definitions = HashMap::<_, Vec<_>>::new();
        let mut current = "";
        for line in schema.lines().filter(|line| !line.is_empty()) {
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
    /// None, if the bytes name a variant that the schema lacks.
    pub fn decode(&self, kind: &str, mut body: &[u8]) -> Option<Value> {
        let value = self.value(kind, &mut body)?;
        assert!(body.is_empty(), "{} bytes follow the {kind} {value}", body.len());
        Some(value)
    }

    /// Encoded values of this type, among which every variant of every enum is in every place
    /// where it can be.
    pub fn examples(&self, kind: &str) -> Vec<Vec<u8>> {
        let after = |first: u8, rest: Vec<Vec<u8>>| {
            rest.into_iter().map(move |rest| [vec![first], rest].concat())
        };
        let item = kind.strip_prefix('[').and_then(|kind| kind.strip_suffix(']'));
        if let Some(inner) = item.or(kind.strip_suffix('?')) {
            return [vec![0]].into_iter().chain(after(1, self.examples(inner))).collect();
        }
        if let Some(fields) = self.definitions.get(format!("struct {kind}").as_str()) {
            return self.examples_of_fields(fields);
        }
        let Some(variants) = self.definitions.get(format!("enum {kind}").as_str()) else {
            return if kind == "str" { vec![b"\x01x".into()] } else { vec![vec![0], vec![1]] };
        };
        let of_variant = |line: &&str| {
            let (number, _, fields) = variant(line);
            after(number, self.examples_of_fields(&fields))
        };
        variants.iter().flat_map(of_variant).collect()
    }

    /// Varies one field at a time.
    fn examples_of_fields(&self, fields: &[&str]) -> Vec<Vec<u8>> {
        let choices = Vec::from_iter(fields.iter().map(|line| self.examples(field(line).1)));
        let plain = Vec::from_iter(choices.iter().map(|examples| examples[0].clone()));
        let mut all = vec![plain.concat()];
        for (place, examples) in choices.iter().enumerate() {
            for example in &examples[1..] {
                let mut varied = plain.clone();
                varied[place] = example.clone();
                all.push(varied.concat());
            }
        }
        all
    }

    fn value(&self, kind: &str, rest: &mut &[u8]) -> Option<Value> {
        if let Some(inner) = kind.strip_suffix('?') {
            return if flag(rest) { self.value(inner, rest) } else { Some(Value::Null) };
        }
        if let Some(inner) = kind.strip_prefix('[').and_then(|kind| kind.strip_suffix(']')) {
            let (item, count) = match inner.rsplit_once("; ") {
                Some((item, count)) => (item, count.parse().unwrap()),
                None => (inner, self.number(rest)),
            };
            return (0..count).map(|_| self.value(item, rest)).collect();
        }
        Some(match kind {
            "bool" => flag(rest).into(),
            "u8" => take(rest, 1)[0].into(),
            "u16" | "u32" | "u64" => self.number(rest).into(),
            "str" => {
                let length = self.number(rest) as usize;
                str::from_utf8(take(rest, length)).unwrap().into()
            }
            _ => self.defined(kind, rest)?,
        })
    }

    fn defined(&self, name: &str, rest: &mut &[u8]) -> Option<Value> {
        if let Some(fields) = self.definitions.get(format!("struct {name}").as_str()) {
            return self.fields(fields, rest);
        }
        let variants = self.definitions.get(format!("enum {name}").as_str());
        let variants = variants.unwrap_or_else(|| panic!("the schema has no type {name}"));
        let wanted = self.number(rest);
        let mut variants = variants.iter().map(|line| variant(line));
        let (_, name, fields) = variants.find(|(number, ..)| u64::from(*number) == wanted)?;
        Some(json!([name, self.fields(&fields, rest)?]))
    }

    fn fields(&self, fields: &[&str], rest: &mut &[u8]) -> Option<Value> {
        let named = fields.iter().map(|line| field(line));
        named.map(|(name, kind)| Some((name, self.value(kind, rest)?))).collect()
    }

    fn number(&self, rest: &mut &[u8]) -> u64 {
        let first = take(rest, 1)[0];
        self.widths.get(&first).map_or(first.into(), |&width| little_endian(take(rest, width)))
    }
}

/// The number, the name and the fields of a line such as `3 filed(filing: Filing)`.
fn variant(line: &str) -> (u8, &str, Vec<&str>) {
    let (number, rest) = line.split_once(' ').unwrap();
    let (name, fields) = rest.trim_end_matches(')').split_once('(').unwrap_or((rest, ""));
    (number.parse().unwrap(), name, fields.split_terminator(", ").collect())
}

/// The name and the type. A field without a name goes by its type.
fn field(line: &str) -> (&str, &str) {
    line.split_once(": ").unwrap_or((line, line))
}

fn flag(rest: &mut &[u8]) -> bool {
    let byte = take(rest, 1)[0];
    assert!(byte <= 1, "{byte} is neither 0 nor 1");
    byte == 1
}

fn take<'a>(rest: &mut &'a [u8], length: usize) -> &'a [u8] {
    rest.split_off(..length).unwrap_or_else(|| panic!("a body is cut short"))
}
