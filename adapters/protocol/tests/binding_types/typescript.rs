use lastword_protocol::schema::pascal_case;

use crate::HEADER;
use crate::model::{Alias, Field, Method, Model, Record, Type};

pub fn module(model: &Model) -> String {
    let mut out = format!("// {HEADER}\n");
    for Alias { name, about, kind } in &model.aliases {
        out += &format!("\n{}export type {name} = {};\n", comment("", about), spelled(kind));
    }
    for Record { name, about, fields } in &model.records {
        out += &format!("\n{}export ", comment("", about));
        out += &match fields.is_empty() {
            true => format!("type {name} = Record<string, never>;\n"),
            false => {
                format!("interface {name} {{\n{}}}\n", String::from_iter(fields.iter().map(field)))
            }
        };
    }
    out += "\n/** Every method of the protocol. Calls take effect in the order in which they are made. */\n";
    out += "export abstract class Methods {\n";
    out += "  abstract call(method: string, params?: object): Promise<unknown>;\n";
    for Method { wire, name, about, params, result } in &model.methods {
        let name = name[..1].to_owned() + &pascal_case(name)[1..];
        let default =
            if model.fields(params).iter().any(|it| it.is_required) { "" } else { " = {}" };
        out += &format!(
            "\n{}  {name}(params: {params}{default}): Promise<{result}> {{\n",
            comment("  ", about)
        );
        out += &format!("    return this.call({wire:?}, params) as Promise<{result}>;\n  }}\n");
    }
    out + "}\n"
}

fn field(Field { name, about, kind, is_required }: &Field) -> String {
    let mark = if *is_required { "" } else { "?" };
    format!("{}  {name}{mark}: {};\n", comment("  ", about), spelled(kind))
}

fn comment(indent: &str, about: &str) -> String {
    if about.is_empty() { String::new() } else { format!("{indent}/** {about} */\n") }
}

fn spelled(kind: &Type) -> String {
    match kind {
        Type::Any => "unknown".into(),
        Type::Boolean => "boolean".into(),
        Type::Integer | Type::Number => "number".into(),
        Type::Null => "null".into(),
        Type::String => "string".into(),
        Type::Word(word) => format!("{word:?}"),
        Type::Named(name) => name.clone(),
        Type::List(item) => format!("{}[]", spelled(item)),
        Type::Map(value) => format!("Record<string, {}>", spelled(value)),
        Type::Either(all) => Vec::from_iter(all.iter().map(spelled)).join(" | "),
    }
}
