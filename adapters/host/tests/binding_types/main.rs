//! Checks that the bindings' types and methods are those that the Rust types give.
//! `LASTWORD_UPDATE_SCHEMA=1 cargo test` writes them anew.

#![cfg(feature = "schema")]
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers")]

mod model;
mod python;
mod typescript;

use std::{env, fs};

use lastword::protocol::schema;
use model::Model;

const HEADER: &str =
    "Generated from the Rust types by `LASTWORD_UPDATE_SCHEMA=1 cargo test`. Do not edit.";

#[track_caller]
fn assert_current(file: &str, generated: &str) {
    let path = format!("{}/../../{file}", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("LASTWORD_UPDATE_SCHEMA").is_some() {
        fs::write(&path, generated).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap().lines().eq(generated.lines()), "{file} is outdated");
}

#[test]
fn the_documented_json_schema_is_current() {
    assert_current("docs/protocol.schema.json", &format!("{:#}\n", schema::of_protocol()));
}

#[test]
fn the_json_schema_has_the_methods_and_parameters_that_the_server_takes() {
    let (schema, folder) = (schema::of_protocol(), tempfile::tempdir().unwrap());
    let (host, hello) =
        (lastword::Host::open(&folder).unwrap(), r#"{"jsonrpc":"2.0","method":"hello"}"#);
    let call = lastword::protocol::Envelope::parse(serde_json::from_str(hello).unwrap());
    let pending = call.and_then(|it| lastword::protocol::Pending::begin(&host, it.call()?));
    let hello = pending.and_then(|it| it.wait(&host)).ok().unwrap();

    let described = schema["x-methods"].as_object().unwrap().iter().map(|(name, method)| {
        let params = schema.pointer(&method["params"]["$ref"].as_str().unwrap()[1..]).unwrap();
        (name.clone(), params["properties"].as_object().unwrap().keys().cloned().collect())
    });
    assert_eq!(hello["methods"], serde_json::Value::Object(described.collect()));
}

#[test]
fn the_typescript_is_current() {
    assert_current("adapters/node/lib/generated.ts", &typescript::module(&Model::read()));
}

#[test]
fn the_python_is_current() {
    let model = Model::read();
    assert_current("adapters/python/python/lastword/types.py", &python::types(&model));
    assert_current("adapters/python/python/lastword/_methods.py", &python::methods(&model));
}
