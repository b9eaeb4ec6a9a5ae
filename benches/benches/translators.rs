//! One streamed turn through each translator, from the lines that its agent writes.
#![allow(missing_docs, reason = "a benchmark")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use lastword_agents::{Acp, Claude, Codex, Launch, Step, Translator};
use lastword_core::Command;
use serde_json::{Value, json};

const CHUNKS: usize = 200;
const WORDS: &str = "The cause is a missing import. ";

struct Turn {
    message: Value,
    start: Vec<Value>,
    chunk: Value,
    end: Value,
}

fn claude() -> Turn {
    let delta = json!({"type": "text_delta", "text": WORDS});
    let event = json!({"type": "content_block_delta", "index": 0, "delta": delta});
    Turn {
        message: json!({"type": "user", "uuid": "a", "message": {"content": "Fix it."}}),
        start: vec![json!({"type": "system", "subtype": "init"})],
        chunk: json!({"type": "stream_event", "event": event}),
        end: json!({"type": "result", "subtype": "success", "num_turns": 1}),
    }
}

fn codex() -> Turn {
    let turn = |status| json!({"threadId": "main", "turn": {"id": "A", "status": status}});
    let delta = json!({"threadId": "main", "turnId": "A", "itemId": "i", "delta": WORDS});
    Turn {
        message: json!({"id": 1, "method": "turn/start", "params": {"threadId": "main"}}),
        start: vec![json!({"method": "turn/started", "params": turn("inProgress")})],
        chunk: json!({"method": "item/agentMessage/delta", "params": delta}),
        end: json!({"method": "turn/completed", "params": turn("completed")}),
    }
}

fn acp() -> Turn {
    let content = json!({"type": "text", "text": WORDS});
    let update = json!({"sessionUpdate": "agent_message_chunk", "content": content});
    Turn {
        message: json!({"id": 1, "method": "session/prompt", "params": {"sessionId": "s"}}),
        start: Vec::new(),
        chunk: json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}),
        end: json!({"id": 1, "result": {"stopReason": "end_turn"}}),
    }
}

fn measure<T: Translator>(c: &mut Criterion, name: &str, new: fn(Launch) -> T, turn: Turn) {
    let frames = turn.start.iter().chain([&turn.chunk; CHUNKS]).chain([&turn.end]);
    let lines = Vec::from_iter(frames.map(Value::to_string));
    let play = || {
        let mut translator = new(Launch::new("chat", 1, 7));
        translator.overheard(&turn.message);
        Vec::from_iter(lines.iter().flat_map(|line| translator.heard(line, 0.into())))
    };
    // A frame that a translator does not know would be passed over quickly.
    let steps = play();
    assert_eq!(
        steps.iter().filter(|step| matches!(step, Step::Text(it) if it == WORDS)).count(),
        CHUNKS
    );
    assert!(steps.iter().any(|step| matches!(step, Step::Submit(Command::TurnEnd(_)))));

    let mut group = c.benchmark_group("translators");
    group.throughput(Throughput::Elements(lines.len() as u64));
    group.bench_function(name, |b| b.iter(play));
}

fn translators(c: &mut Criterion) {
    measure(c, "claude", Claude::new, claude());
    measure(c, "codex", Codex::new, codex());
    measure(c, "acp", Acp::new, acp());
}

criterion_group!(benches, translators);
criterion_main!(benches);
