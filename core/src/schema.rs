//! Checks that `docs/schema.txt` is the shape of what is stored. A difference is a change of format.

use std::fmt::Write;

use serde_reflection::{ContainerFormat, Format, Named, Tracer, TracerConfig, VariantFormat};

use crate::event::{EndOrder, Fact};
use crate::session::{Contact, Cut, Ending, Obstacle, Owed, Rank, Reported, Role, Timer};
use crate::snapshot::Addition;
use crate::*;

#[test]
fn the_documented_schema_is_the_stored_one() {
    let mut tracer = Tracer::new(TracerConfig::default());
    macro_rules! trace {
        ($($type:ty),*) => { $(tracer.trace_simple_type::<$type>().unwrap();)* };
    }
    trace!(Answer, By, Cause, End, Filing, Found, Hold, News, Notice, Outcome, ReportState);
    trace!(SendState, StopReason, StopReceipt, TurnKind, WaitKind);
    trace!(BriefingState, PromptAnswer, TaskOutcome, Cut, Obstacle, Setback);
    trace!(Contact, EndOrder, Ending, Owed, Rank, Reported, Role, Timer, Addition, Fact, Snapshot);

    let mut schema = String::new();
    for (name, shape) in tracer.registry().unwrap() {
        let lines: Vec<_> = match &shape {
            ContainerFormat::Struct(own) => own.iter().map(field).collect(),
            ContainerFormat::NewTypeStruct(inner) => vec![spelled(inner)],
            ContainerFormat::Enum(all) => {
                all.iter().map(|(n, it)| format!("{n} {}", variant(it))).collect()
            }
            other => panic!("{name} is {other:?}"),
        };
        let kind = if matches!(shape, ContainerFormat::Enum(_)) { "enum" } else { "struct" };
        writeln!(schema, "{kind} {name}\n  {}\n", lines.join("\n  ")).unwrap();
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/schema.txt");
    if std::env::var_os("LASTWORD_UPDATE_SCHEMA").is_some() {
        std::fs::write(path, &schema).unwrap();
    }
    let documented = std::fs::read_to_string(path).unwrap();
    assert!(documented.lines().eq(schema.lines()), "read docs/format.md before changing this");
}

fn variant(it: &Named<VariantFormat>) -> String {
    let parts: Vec<_> = match &it.value {
        VariantFormat::NewType(inner) => vec![spelled(inner)],
        VariantFormat::Tuple(all) => all.iter().map(spelled).collect(),
        VariantFormat::Struct(all) => all.iter().map(field).collect(),
        _ => return it.name.clone(),
    };
    format!("{}({})", it.name, parts.join(", "))
}

fn field(it: &Named<Format>) -> String {
    format!("{}: {}", it.name, spelled(&it.value))
}

fn spelled(format: &Format) -> String {
    match format {
        Format::TypeName(name) => name.clone(),
        Format::Option(inner) => format!("{}?", spelled(inner)),
        Format::Seq(inner) => format!("[{}]", spelled(inner)),
        Format::TupleArray { content, size } => format!("[{}; {size}]", spelled(content)),
        simple => format!("{simple:?}").to_lowercase(),
    }
}
