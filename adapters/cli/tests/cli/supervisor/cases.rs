//! Runs the cases that every language shares.

use std::collections::HashMap;
use std::time::Duration;

use lastword::Error;
use lastword::agents::Response;
use lastword::supervisor::{AgentSession, Sent, Supervisor, TaskOptions};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Default)]
struct Player {
    supervisor: Option<Supervisor>,
    session: Option<AgentSession>,
    sent: HashMap<String, Sent>,
    prompt: String,
}

fn field<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

impl Player {
    fn play(&mut self, step: &Value, store: &TempDir) -> Result<Value, Error> {
        let text = |name: &str| step[name].as_str().unwrap();
        let (supervisor, options) =
            (self.supervisor.get_or_insert_with(|| super::open(store.path())), &step["options"]);
        let session = || self.session.clone().unwrap();
        Ok(match text("do") {
            "session" => json!(
                self.session
                    .replace(supervisor.session(text("name"), field(&step["agent"]))?)
                    .map(drop)
            ),
            "send" => {
                let mut message = session().message(text("text")).queue(options["queue"] == true);
                message.send = text("id").into();
                message.attachments =
                    field::<Option<_>>(&options["attachments"]).unwrap_or_default();
                json!(self.sent.insert(text("id").into(), session().submit(message)?).map(drop))
            }
            "read" => self.read(text("id"), &step["until"]),
            "respond" => json!(session().respond(&*self.prompt, response(&step["response"]))?),
            "result" => json!(session().result(text("id"))?),
            "withdraw" => json!(session().withdraw(text("id"))?),
            "stop" => json!(session().stop()?),
            "close" => json!(session().close()?),
            "resume" => json!(session().resume()?),
            "view" => json!(session().view()?),
            "turns" => {
                json!(supervisor.host().turns(session().id(), None, field(&step["limit"]))?)
            }
            "task" => {
                let mut task = TaskOptions::default();
                task.agent = field(&options["agent"]);
                task.timeout = options["timeout_ms"].as_u64().map(Duration::from_millis);
                json!(supervisor.run_task(text("name"), text("text"), task)?)
            }
            "restart" => json!(drop(std::mem::take(self))),
            other => unreachable!("there is no step {other}"),
        })
    }

    fn read(&mut self, id: &str, until: &Value) -> Value {
        let (mut kinds, mut text, mut last) = (Vec::<String>::new(), String::new(), Value::Null);
        for event in self.sent.get_mut(id).unwrap() {
            last = json!(event);
            kinds.push(field(&last["kind"]));
            text += last["text"].as_str().filter(|_| last["kind"] == "text").unwrap_or_default();
            self.prompt = last["prompt"]["id"].as_str().unwrap_or(&self.prompt).into();
            if last["kind"] == *until {
                break;
            }
        }
        kinds.dedup();
        json!({"kinds": kinds.join(" "), "text": text, "last": last})
    }
}

fn response(given: &Value) -> Response {
    match (given["kind"].as_str().unwrap(), given.get("input")) {
        ("allow", None) => Response::Allow,
        ("allow", Some(input)) => Response::AllowWith(input.clone()),
        ("allow_always", _) => Response::AllowAlways,
        ("deny", _) => Response::Deny(field(&given["reason"])),
        ("answers", _) => Response::Answers(field(&given["answers"])),
        _ => Response::Choices(field(&given["choices"])),
    }
}

fn fits(got: &Value, expected: &Value) -> bool {
    match (got, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, it)| fits(&got[name], it))
        }
        (Value::Array(got), Value::Array(expected)) => {
            got.len() == expected.len() && got.iter().zip(expected).all(|(got, it)| fits(got, it))
        }
        (Value::String(got), Value::String(expected)) if expected.ends_with('…') => {
            got.starts_with(expected.trim_end_matches('…'))
        }
        _ => got == expected,
    }
}

#[test]
fn every_case_holds() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("cases.json")).unwrap();
    let play = |case: &Value| {
        let (store, mut player) = (TempDir::new().unwrap(), Player::default());
        for step in case["steps"].as_array().unwrap() {
            let got = player.play(step, &store).unwrap_or_else(
                |error| json!({"error": error.reason(), "message": error.to_string()}),
            );
            let holds = step
                .get("expect")
                .map_or(got.get("error").is_none(), |expected| fits(&got, expected));
            assert!(holds, "{}\n{step}\ngives {got}", case["title"]);
        }
    };
    std::thread::scope(|scope| cases.iter().for_each(|case| drop(scope.spawn(|| play(case)))));
}
