//! Checks that the bindings' types and methods are those that the Rust types give.
//! `LASTWORD_UPDATE_SCHEMA=1 cargo test` writes them anew.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers")]

mod model;
mod python;
mod typescript;

use std::{env, fs};

use lastword::Host;
use lastword_protocol::{schema, server};
use model::Model;
use parking_lot::Mutex;
use serde_json::Value;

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
    let (request, output) =
        (r#"{"jsonrpc":"2.0","id":1,"method":"hello"}"#, Mutex::new(Vec::new()));
    server::serve(Host::open(&folder).unwrap(), request.as_bytes(), &output, drop).unwrap();
    let hello: Value = serde_json::from_slice(&output.into_inner()).unwrap();

    let described = schema["x-methods"].as_object().unwrap().iter().map(|(name, method)| {
        let params = schema.pointer(&method["params"]["$ref"].as_str().unwrap()[1..]).unwrap();
        (name.clone(), params["properties"].as_object().unwrap().keys().cloned().collect())
    });
    assert_eq!(hello["result"]["methods"], Value::Object(described.collect()));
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
