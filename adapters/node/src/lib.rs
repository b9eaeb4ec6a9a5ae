//! Passes JSON between JavaScript and lastword. `lib/` makes the typed interface of it.

use std::sync::mpsc::channel;
use std::sync::{Arc, OnceLock, Weak};

use lastword_protocol::bridge::{self, Answers, Bridge, ReaderBridge, Reply, Stream, Translation};
use napi::bindgen_prelude::Object;
use napi::{Env, Error, Result};
use napi_derive::napi;

/// A promise, and what resolves it from any thread.
fn promise(env: &Env) -> Result<(Object<'_>, Reply)> {
    let (deferred, promise) = env.create_deferred()?;
    Ok((promise, Box::new(move |json| deferred.resolve(move |_| Ok(json)))))
}

#[napi]
#[derive(Default)]
pub struct NativeHost {
    bridge: Arc<OnceLock<Bridge>>,
    answers: Option<Answers>,
}

/// Runs as a worker or the process ends. Whoever has waited for that end can then open or remove
/// the store.
fn close_and_wait(bridge: Weak<OnceLock<Bridge>>) {
    if let Some(bridge) = bridge.upgrade().as_deref().and_then(OnceLock::get) {
        let (closed, wait) = channel();
        bridge.abandon(Box::new(move |_| _ = closed.send(())));
        let _ = wait.recv();
    }
}

#[napi]
impl NativeHost {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn open<'e>(&mut self, env: &'e Env, opening: String) -> Result<Object<'e>> {
        let (promise, reply) = promise(env)?;
        self.answers = Some(self.bridge.get_or_init(|| Bridge::open(opening, reply)).answers());
        env.add_env_cleanup_hook(Arc::downgrade(&self.bridge), close_and_wait)?;
        Ok(promise)
    }

    #[napi]
    pub fn call<'e>(&self, env: &'e Env, method: String, params: String) -> Result<Object<'e>> {
        let (bridge, (promise, reply)) = (self.bridge()?, promise(env)?);
        bridge.call(method, params, reply);
        Ok(promise)
    }

    #[napi]
    pub fn try_submit(&mut self, method: String, params: String) -> bool {
        let Some((bridge, answers)) = self.bridge.get().zip(self.answers.as_mut()) else {
            return false;
        };
        bridge.try_submit(&method, &params).map(|submitted| answers.push(submitted)).is_some()
    }

    #[napi]
    pub fn take_answers(&mut self) -> Option<String> {
        self.answers.as_mut()?.take().map(|(replies, _)| replies)
    }

    #[napi]
    pub fn is_worth_polling(&self) -> bool {
        self.answers.as_ref().is_some_and(Answers::is_worth_polling)
    }

    #[napi]
    pub fn answer_ready<'e>(&self, env: &'e Env) -> Result<Object<'e>> {
        let (promise, reply) = promise(env)?;
        if let Some(answers) = &self.answers {
            answers.when_ready(Box::new(|| reply(String::new())), false);
        }
        Ok(promise)
    }

    #[napi]
    pub fn record<'e>(&self, env: &'e Env, steps: String) -> Result<Object<'e>> {
        let (bridge, (promise, reply)) = (self.bridge()?, promise(env)?);
        bridge.record(&steps, reply);
        Ok(promise)
    }

    #[napi]
    pub fn changes(&self) -> Result<NativeStream> {
        Ok(NativeStream { stream: self.bridge()?.changes() })
    }

    #[napi]
    pub fn watch(&self) -> Result<NativeStream> {
        Ok(NativeStream { stream: self.bridge()?.watch() })
    }

    #[napi]
    pub fn events(&self, filter: String) -> Result<NativeStream> {
        Ok(NativeStream { stream: self.bridge()?.events(&filter) })
    }

    #[napi]
    pub fn effects(&self) -> Result<NativeStream> {
        Ok(NativeStream { stream: self.bridge()?.effects() })
    }

    #[napi]
    pub fn close<'e>(&self, env: &'e Env) -> Result<Object<'e>> {
        let (bridge, (promise, reply)) = (self.bridge()?, promise(env)?);
        bridge.close(reply);
        Ok(promise)
    }

    fn bridge(&self) -> Result<&Bridge> {
        self.bridge.get().ok_or_else(|| Error::from_reason("use Host.open to get a host"))
    }
}

#[napi]
pub struct NativeStream {
    stream: Stream,
}

#[napi]
impl NativeStream {
    #[napi]
    pub fn poll(&self) -> Option<String> {
        self.stream.poll()
    }

    #[napi]
    pub fn ready<'e>(&self, env: &'e Env) -> Result<Object<'e>> {
        let (promise, reply) = promise(env)?;
        self.stream.when_ready(Box::new(|| reply(String::new())));
        Ok(promise)
    }

    #[napi]
    pub fn close(&self) {
        self.stream.close();
    }
}

#[napi]
#[derive(Default)]
pub struct NativeTranslator {
    translation: Translation,
}

#[napi]
impl NativeTranslator {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn call(&self, json: String) -> String {
        self.translation.call(&json)
    }

    #[napi]
    pub fn frame(&self, line: String, is_from_agent: bool) -> String {
        self.translation.frame(&line, is_from_agent)
    }
}

#[napi]
#[derive(Default)]
pub struct NativeReader {
    reader: ReaderBridge,
}

#[napi]
impl NativeReader {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn call<'e>(&self, env: &'e Env, json: String) -> Result<Object<'e>> {
        let (promise, reply) = promise(env)?;
        self.reader.call(json, reply);
        Ok(promise)
    }
}

#[napi]
pub fn maintain(env: &Env, json: String) -> Result<Object<'_>> {
    let (promise, reply) = promise(env)?;
    bridge::maintain(json, reply);
    Ok(promise)
}

#[napi]
pub fn identify(pid: u32) -> String {
    bridge::identify(pid)
}

#[napi]
pub fn probe_local(process: String) -> String {
    bridge::probe_local(&process)
}
