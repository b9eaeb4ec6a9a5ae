//! Begins the requests on one line, and says which replies they are owed.

use serde_json::value::RawValue;

use super::replies::{Message, Reply};
use crate::envelope::{Envelope, list};
use crate::failure::Failure;
use crate::lines::Line;
use crate::pending::Pending;

/// `begin` gets each request's method and parameters, in order.
pub fn begin_line(
    line: Line,
    mut begin: impl FnMut(&str, Option<&RawValue>) -> Result<Pending, Failure>,
) -> Vec<Message> {
    let failed = |failure| vec![Message::Reply(Reply::without_id(failure))];
    let bytes = match line {
        Line::Whole([]) => return Vec::new(),
        Line::Whole(bytes) => bytes,
        Line::TooLong { limit } => return failed(Failure::too_long("a line", limit)),
    };
    // The rest of this function scans a line twice, to say what is wrong with it or to split it.
    if let Some(envelope) = str::from_utf8(bytes).ok().and_then(|it| Envelope::parse(it).ok()) {
        return Vec::from_iter(begin_request(Ok(envelope), begin).map(Message::Reply));
    }
    let json: &RawValue = match serde_json::from_slice(bytes) {
        Ok(json) => json,
        Err(error) => return failed(Failure::not_json(&error)),
    };
    if !json.get().starts_with('[') {
        return Vec::from_iter(
            begin_request(Envelope::parse(json.get()), begin).map(Message::Reply),
        );
    }
    let batch = match list(json, "a batch") {
        Ok(batch) => batch,
        Err(problem) => return failed(Failure::invalid_request(problem)),
    };
    // Its reply would hold back every later one, such as that of the Stop which could end the wait.
    let mut begin_batched = |method: &str, params: Option<&RawValue>| match method {
        "result" | "run_task" => {
            Err(Failure::invalid_request("this call waits for an agent; send it by itself"))
        }
        _ => begin(method, params),
    };
    let replies: Vec<_> = batch
        .into_iter()
        .filter_map(|request| begin_request(Envelope::parse(request.get()), &mut begin_batched))
        .collect();
    let start = (!replies.is_empty()).then_some(Message::Batch(replies.len()));
    start.into_iter().chain(replies.into_iter().map(Message::Reply)).collect()
}

/// A well-formed request without an id is carried out, and not answered.
fn begin_request(
    envelope: Result<Envelope, Failure>,
    begin: impl FnOnce(&str, Option<&RawValue>) -> Result<Pending, Failure>,
) -> Option<Reply> {
    let envelope = match envelope {
        Ok(envelope) => envelope,
        Err(failure) => return Some(Reply::without_id(failure)),
    };
    let id = envelope.id.map(ToOwned::to_owned);
    match envelope.check_version().and_then(|()| envelope.method()) {
        Ok(method) => {
            let result = begin(&method, envelope.params);
            id.is_some().then_some(Reply { id, result })
        }
        Err(failure) => Some(Reply { id, result: Err(failure) }),
    }
}
