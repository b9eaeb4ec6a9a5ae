//! Where Claude Code's turns begin and end, and which messages each one takes.

use lastword_core::command::{TurnEnd, TurnStart};
use lastword_core::{End, Receipt, SendId, TurnId, TurnKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::verdict::{self, Clues, Limit};
use super::{Out, list, text};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Turns {
    /// Written, and not yet in a turn. Oldest first.
    waiting: Vec<Message>,
    running: Option<Running>,
    has_started: bool,
    /// The agent reports each message's progress. Old versions do not.
    has_lifecycle: bool,
    /// A resumed process has told of a task that its predecessor left. It follows that with an
    /// empty `init` and `result`, which are no turn.
    expects_empty_turn: bool,
    /// An `init` that may be the empty one, held until the next frame shows.
    doubtful_init: Option<Value>,
    limit: Limit,
}

#[derive(Debug, Serialize, Deserialize)]
struct Message {
    send: SendId,
    uuid: Option<String>,
    /// Kept only to recognise the echo of a message that has no uuid.
    content: Value,
    /// The next turn takes it.
    started: bool,
    /// An interrupt was written after it.
    interrupted: bool,
    /// It has no uuid, and that interrupt has emptied the queue.
    swept: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Running {
    id: TurnId,
    kind: TurnKind,
    /// The contents of its opening messages, whose echoes are not joins.
    unechoed: Vec<Value>,
    clues: Clues,
}

impl Turns {
    pub fn running(&self) -> Option<TurnId> {
        self.running.as_ref().map(|turn| turn.id.clone())
    }

    pub fn written(&mut self, send: SendId, frame: &Value) {
        let uuid = frame["uuid"].as_str().map(String::from);
        let content =
            if uuid.is_none() { frame["message"]["content"].clone() } else { Value::Null };
        self.waiting.push(Message {
            send,
            uuid,
            content,
            started: false,
            interrupted: false,
            swept: false,
        });
    }

    pub fn interrupted(&mut self) {
        self.waiting.iter_mut().for_each(|message| message.interrupted = true);
    }

    /// The receipt of `cancel_queued`. It cannot list the messages that have no uuid.
    pub fn cancelled(&mut self, out: &mut Out, uuids: &[Value]) {
        for message in
            self.waiting.extract_if(.., |message| uuids.iter().any(|uuid| message.is(uuid)))
        {
            out.answer_send(&message.send, Receipt::Refused, None);
        }
        self.waiting
            .iter_mut()
            .for_each(|message| message.swept |= message.interrupted && message.uuid.is_none());
        // Otherwise one may have left the queue already, for a turn that is yet to show.
        if self.running.is_some() || !uuids.is_empty() {
            self.drop_swept(out);
        }
    }

    pub fn drop_swept(&mut self, out: &mut Out) {
        for message in self.waiting.extract_if(.., |message| message.swept) {
            out.answer_send(&message.send, Receipt::Refused, None);
        }
    }

    pub fn heard(&mut self, out: &mut Out, frame: &Value) {
        let (kind, subtype) = (text(&frame["type"]), text(&frame["subtype"]));
        let shows_work = matches!(kind, "assistant" | "user" | "stream_event" | "rate_limit_event")
            || matches!(subtype, "status" | "api_retry")
            || kind == "result" && frame["num_turns"] != 0;
        if let Some(init) = self.doubtful_init.take_if(|_| shows_work) {
            self.start(out, TurnKind::Work, &init);
        }

        if let Some(turn) = &mut self.running {
            turn.clues.heard(frame);
        }

        match (kind, subtype, &mut self.running) {
            ("command_lifecycle", ..) => self.lifecycle(out, frame),
            ("system", "task_notification", None) => self.expects_empty_turn = !self.has_started,
            ("system", "init", None) => self.init(out, frame),
            ("system", "status", None) if frame["status"] == "compacting" => {
                self.start(out, TurnKind::Compaction, frame);
            }
            // An interrupted `/compact` reports success. Only this tells the truth.
            ("system", "status", Some(turn)) if frame["compact_result"] == "failed" => {
                turn.clues.compaction_failed = turn.kind == TurnKind::Compaction;
            }
            ("rate_limit_event", ..) => self.limit = Limit::read(&frame["rate_limit_info"]),
            // The rules can settle a turn that never ends, but not a message that opened none.
            ("system", "session_state_changed", None) if frame["state"] == "idle" => {
                self.start_if_implied(out, frame);
            }
            ("user", _, Some(_)) if frame["isReplay"] == true => self.echo(out, frame),
            ("result", ..) => self.result(out, frame),
            _ => {}
        }
    }

    fn lifecycle(&mut self, out: &mut Out, frame: &Value) {
        self.has_lifecycle = true;
        let Some(place) =
            self.waiting.iter().position(|message| message.is(&frame["command_uuid"]))
        else {
            return;
        };
        match text(&frame["state"]) {
            "queued" => out.answer_send(&self.waiting[place].send, Receipt::Accepted, None),
            "started" if self.running.is_none() => self.waiting[place].started = true,
            "started" => out.answer_send(&self.waiting.remove(place).send, Receipt::Joined, None),
            "cancelled" => {
                out.answer_send(&self.waiting.remove(place).send, Receipt::Refused, None)
            }
            _ => {}
        }
    }

    fn init(&mut self, out: &mut Out, frame: &Value) {
        self.has_lifecycle |=
            list(&frame["capabilities"]).iter().any(|name| name == "msg_lifecycle_v1");
        if self.expects_empty_turn && !self.waiting.iter().any(|message| message.started) {
            self.doubtful_init = Some(frame.clone());
        } else {
            self.start(out, TurnKind::Work, frame);
        }
    }

    fn start(&mut self, out: &mut Out, kind: TurnKind, frame: &Value) {
        let opening: Vec<_> = if self.has_lifecycle {
            // Without a uuid nothing is reported of a message, but all that wait share the turn.
            let opens = |message: &mut Message| {
                message.started || message.uuid.is_none() || message.is_named_in(frame)
            };
            self.waiting.extract_if(.., opens).collect()
        } else {
            self.waiting.drain(..self.waiting.len().min(1)).collect()
        };
        self.has_started = true;
        (self.expects_empty_turn, self.doubtful_init) = (false, None);

        let id = out.next_turn();
        let (sends, unechoed): (Vec<_>, _) =
            opening.into_iter().map(|message| (message.send, message.content)).unzip();
        out.submit(TurnStart::new(&out.session, out.agent, &id).sends(sends).kind(kind));
        self.running = Some(Running { id, kind, unechoed, clues: Clues::default() });
    }

    /// A message has started, and no `init` has followed.
    fn start_if_implied(&mut self, out: &mut Out, frame: &Value) {
        if self.running.is_none() && self.waiting.iter().any(|message| message.started) {
            self.start(out, TurnKind::Work, frame);
        }
    }

    /// The echo of a waiting message, in the middle of a turn, shows that it has joined.
    fn echo(&mut self, out: &mut Out, frame: &Value) {
        let Some(turn) = &mut self.running else { return };
        let content = &frame["message"]["content"];
        if let Some(place) = turn.unechoed.iter().position(|opening| opening == content) {
            turn.unechoed.remove(place);
            return;
        }
        let echoed = |message: &Message| {
            message.is(&frame["uuid"]) || message.uuid.is_none() && message.content == *content
        };
        if let Some(place) = self.waiting.iter().position(echoed) {
            out.answer_send(&self.waiting.remove(place).send, Receipt::Joined, None);
        }
    }

    fn result(&mut self, out: &mut Out, frame: &Value) {
        if self.doubtful_init.take().is_some() {
            self.expects_empty_turn = false;
            return;
        }
        self.start_if_implied(out, frame);
        let Some(turn) = self.running.take() else {
            // An error before any turn is a failed launch, such as a resume of nothing.
            if !self.has_started && frame["is_error"] == true {
                for message in self.waiting.drain(..) {
                    out.answer_send(&message.send, Receipt::Refused, verdict::detail(frame));
                }
            }
            return;
        };

        for message in self.waiting.extract_if(.., |message| message.is_named_in(frame)) {
            out.answer_send(&message.send, Receipt::Joined, None);
        }
        let (said, detail) = verdict::read(frame, &turn.clues, &self.limit);
        let mut end = TurnEnd::new(&out.session, out.agent, turn.id, said);
        end.detail = detail;
        end.transient = said == End::Failed && verdict::is_transient(frame, &turn.clues);
        end.resets_at = self.limit.resets_at.filter(|_| said == End::UsageLimit);
        out.submit(end);
    }
}

impl Message {
    fn is(&self, uuid: &Value) -> bool {
        self.uuid.as_ref().is_some_and(|own| uuid == own)
    }

    fn is_named_in(&self, frame: &Value) -> bool {
        list(&frame["user_message_uuids"]).iter().any(|uuid| self.is(uuid))
    }
}
