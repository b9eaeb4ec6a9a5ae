//! Any lines into `lastword serve`. Each request gets one well-formed reply, in order, and whatever
//! came before it, the next request is answered.

mod lines;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use arbitrary::{Result, Unstructured};
use lastword::{Clock, Host, Options};
use lastword_protocol::server;
use lastword_store::simulation::{SimDisk, small_files};
use parking_lot::Mutex;
use serde_json::value::RawValue;
use serde_json::{Value, from_str, json};

use lines::{Client, Owed};

/// An id is echoed as it came, and may be more than a [`Value`] can hold.
type Fields<'j> = BTreeMap<String, &'j RawValue>;

/// Returns what each reply came to: `result`, or its error's reason.
pub fn protocol(u: &mut Unstructured) -> Result<Vec<String>> {
    let (mut client, mut lines) = (Client::new(), Vec::new());
    while !u.is_empty() {
        lines.push(client.line(u)?);
    }
    // A request after each line shows where its replies end. No line can know this id.
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let fence = hasher.hash_one(Vec::from_iter(lines.iter().map(|(bytes, _)| bytes))).to_string();
    let probe =
        json!({"jsonrpc": "2.0", "id": fence, "method": "sessions", "params": {"limit": 1}});
    let probe = format!("\n{probe}\n");
    let input = Vec::from_iter(lines.iter().flat_map(|(bytes, _)| [bytes, probe.as_bytes()]));

    let output = serve(&input.concat());
    let mut replies = output.split_terminator('\n').filter(|line| !is_notification(line));
    let mut outcomes = Vec::new();
    for (bytes, owed) in &lines {
        let shown = String::from_utf8_lossy(bytes);
        let mut next = || replies.next().unwrap_or_else(|| panic!("no answer follows {shown}"));
        let reply = Some(next()).filter(|line| !line.contains(&fence));
        assert!(reply.is_none() || next().contains(&fence), "{shown} gets two replies");

        let is_batch = reply.is_some_and(|line| line.starts_with('['));
        let responses: Vec<Fields> = match reply {
            Some(line) if is_batch => from_str(line).unwrap(),
            _ => Vec::from_iter(reply.map(|line| from_str(line).unwrap())),
        };
        outcomes.extend(responses.iter().map(outcome));
        let ids = Vec::from_iter(responses.iter().map(|it| it["id"].get()));
        let is_right = match owed {
            Owed::One(id) => !is_batch && ids == Vec::from_iter(id),
            Owed::Batch(all) => is_batch != all.is_empty() && ids == *all,
            Owed::Something => !ids.is_empty(),
            Owed::Unknown => !(is_batch && ids.is_empty()),
        };
        assert!(is_right, "{shown} is owed {owed:?}, and gets {reply:?}");
    }
    assert_eq!(replies.next(), None, "nothing asked for this");
    Ok(outcomes)
}

fn serve(input: &[u8]) -> String {
    let mut options = Options::default();
    options.clock = Clock::Manual;
    let output = Mutex::new(Vec::new());
    let host = Host::open_on(Arc::new(SimDisk::new(0)), small_files(), options).unwrap();
    server::serve(host, input, &output, drop).unwrap();
    let output = String::from_utf8(output.into_inner()).unwrap();
    assert!(output.is_empty() || output.ends_with('\n'), "the last line is not ended");
    output
}

fn is_notification(line: &str) -> bool {
    from_str(line).is_ok_and(|it: Fields| it.keys().eq(["jsonrpc", "method", "params"]))
}

/// Checks that the response is well formed.
fn outcome(response: &Fields) -> String {
    assert_eq!(response["jsonrpc"].get(), r#""2.0""#);
    if response.keys().eq(["id", "jsonrpc", "result"]) {
        assert!(from_str::<Value>(response["result"].get()).unwrap().is_object(), "{response:?}");
        return "result".into();
    }
    assert!(response.keys().eq(["error", "id", "jsonrpc"]), "{response:?}");
    let error: Value = from_str(response["error"].get()).unwrap();
    // The last code of the protocol is for a store that fails, and no input makes it fail.
    let codes = [-32700, -32600, -32601, -32602, -32000];
    assert!(codes.iter().any(|code| error["code"] == *code), "{error}");
    assert!(error["message"].as_str().is_some_and(|it| !it.is_empty()), "{error}");
    error["data"]["reason"].as_str().unwrap().into()
}
