use crate::HEADER;
use crate::model::{Alias, Field, Method, Model, Record, Type};

pub fn types(model: &Model) -> String {
    let mut out = format!(
        "# {HEADER}\n\"\"\"What lastword takes and gives. Each is a plain dict or string.\"\"\"\n"
    );
    out += "\nfrom typing import Any, Literal, NotRequired, TypeAlias, TypedDict\n";
    for Record { name, about, fields } in &model.records {
        out += &format!("\n\nclass {name}(TypedDict):\n");
        out += &docstring("    ", if about.is_empty() { name } else { about });
        for Field { name, about, kind, is_required } in fields {
            let kind = spelled(kind, "");
            // Quoted, since it may be defined further down.
            let kind = if kind.starts_with("Literal") { kind } else { format!("{kind:?}") };
            let kind = if *is_required { kind } else { format!("NotRequired[{kind}]") };
            out += &format!("    {name}: {kind}\n{}", docstring("    ", about));
        }
    }
    out += "\n";
    for Alias { name, about, kind } in &model.aliases {
        out += &format!("\n{name}: TypeAlias = {}\n{}", spelled(kind, ""), docstring("", about));
    }
    out
}

pub fn methods(model: &Model) -> String {
    let mut out = format!(
        "# {HEADER}\n\nfrom abc import ABC, abstractmethod\nfrom typing import Any, cast\n\n"
    );
    out += "from . import types as t\n";
    for (class, def, wait) in [("Methods", "def", ""), ("AsyncMethods", "async def", "await ")] {
        out += &format!("\n\nclass {class}(ABC):\n    @abstractmethod\n");
        out += &format!("    {def} call(self, method: str, /, **params: Any) -> Any: ...\n");
        for Method { wire, name, about, params, result } in &model.methods {
            let fields = model.fields(params);
            let passed = String::from_iter(fields.iter().map(|it| format!(", {0}={0}", it.name)));
            out += &format!("\n    {def} {name}({}) -> t.{result}:\n", signature(fields));
            out += &docstring("        ", about);
            out += &format!("        return cast(t.{result}, {wait}self.call({wire:?}{passed}))\n");
        }
    }
    out
}

/// What is required can be given by position, and the rest only by name.
fn signature(fields: &[Field]) -> String {
    let mut parts = vec!["self".to_owned()];
    let (required, optional): (Vec<_>, Vec<_>) = fields.iter().partition(|it| it.is_required);
    parts.extend(required.iter().map(|it| format!("{}: {}", it.name, spelled(&it.kind, "t."))));
    parts.extend(optional.first().map(|_| "*".into()));
    parts.extend(optional.iter().map(|it| {
        format!(
            "{}: {} | None = None",
            it.name,
            spelled(&it.kind, "t.").trim_end_matches(" | None")
        )
    }));
    parts.join(", ")
}

fn docstring(indent: &str, about: &str) -> String {
    let about = about.replace("Null ", "None ");
    if about.is_empty() { about } else { format!("{indent}\"\"\"{about}\"\"\"\n") }
}

fn spelled(kind: &Type, module: &str) -> String {
    let word = |it: &Type| if let Type::Word(word) = it { Some(format!("{word:?}")) } else { None };
    match kind {
        Type::Any => "Any".into(),
        Type::Boolean => "bool".into(),
        Type::Integer => "int".into(),
        Type::Null => "None".into(),
        Type::Number => "float".into(),
        Type::String => "str".into(),
        Type::Word(word) => format!("Literal[{word:?}]"),
        Type::Named(name) => format!("{module}{name}"),
        Type::List(item) => format!("list[{}]", spelled(item, module)),
        Type::Map(value) => format!("dict[str, {}]", spelled(value, module)),
        Type::Either(all) => match all.iter().map(word).collect::<Option<Vec<_>>>() {
            Some(words) => format!("Literal[{}]", words.join(", ")),
            None => Vec::from_iter(all.iter().map(|it| spelled(it, module))).join(" | "),
        },
    }
}
