//! Passes JSON between Python and lastword. `python/lastword` makes the typed interface of it.

mod callbacks;

use pyo3::prelude::*;

/// Only `try_call` waits, without the interpreter's lock. Other results go to a callback, on another thread.
#[pymodule]
mod _native {
    use std::collections::VecDeque;
    use std::time::Duration;

    use lastword_protocol::bridge::{self, Answers, Bridge, ReaderBridge, Stream, Translation};
    use pyo3::prelude::*;

    use crate::callbacks::{self, reply};

    /// How long a signal, such as Ctrl-C, may wait for its handler.
    const SIGNAL_CHECK: Duration = Duration::from_millis(50);

    #[pyclass(frozen)]
    struct NativeHost(Bridge);

    #[pymethods]
    impl NativeHost {
        #[new]
        fn new(opening: String, opened: Py<PyAny>) -> Self {
            Self(Bridge::open(opening, reply(opened)))
        }

        fn call(&self, method: String, params: String, answered: Py<PyAny>) {
            self.0.call(method, params, reply(answered));
        }

        fn try_call(&self, py: Python, method: &str, params: &str) -> PyResult<Option<String>> {
            let Some(submitted) = self.0.try_submit(method, params) else { return Ok(None) };
            while !py.detach(|| submitted.is_ready_within(SIGNAL_CHECK)) {
                py.check_signals()?;
            }
            Ok(Some(submitted.reply()))
        }

        fn try_submit(
            &self,
            method: &str,
            params: &str,
            queue: &mut NativeAnswers,
            future: Py<PyAny>,
        ) -> bool {
            let Some(submitted) = self.0.try_submit(method, params) else { return false };
            queue.answers.push(submitted);
            queue.futures.push_back(future);
            true
        }

        fn answers(&self) -> NativeAnswers {
            NativeAnswers { answers: self.0.answers(), futures: VecDeque::new() }
        }

        fn record(&self, steps: &str, recorded: Py<PyAny>) {
            self.0.record(steps, reply(recorded));
        }

        fn changes(&self) -> NativeStream {
            NativeStream(self.0.changes())
        }

        fn watch(&self) -> NativeStream {
            NativeStream(self.0.watch())
        }

        fn events(&self, filter: &str) -> NativeStream {
            NativeStream(self.0.events(filter))
        }

        fn effects(&self) -> NativeStream {
            NativeStream(self.0.effects())
        }

        fn close(&self, closed: Py<PyAny>) {
            self.0.close(reply(closed));
        }

        fn abandon(&self, closed: Py<PyAny>) {
            self.0.abandon(reply(closed));
        }
    }

    /// The futures are kept here, where no exception of a signal's handler can put them out of step.
    #[pyclass]
    struct NativeAnswers {
        answers: Answers,
        futures: VecDeque<Py<PyAny>>,
    }

    #[pymethods]
    impl NativeAnswers {
        fn __len__(&self) -> usize {
            self.futures.len()
        }

        fn take(&mut self) -> Option<(String, Vec<Py<PyAny>>)> {
            let (replies, count) = self.answers.take()?;
            Some((replies, self.futures.drain(..count).collect()))
        }

        fn is_worth_polling(&self) -> bool {
            self.answers.is_worth_polling()
        }

        fn when_ready(&self, callback: Py<PyAny>) {
            self.answers.when_ready(Box::new(|| reply(callback)(String::new())), true);
        }
    }

    #[pyclass(frozen)]
    struct NativeStream(Stream);

    #[pymethods]
    impl NativeStream {
        fn poll(&self) -> Option<String> {
            self.0.poll()
        }

        fn when_ready(&self, callback: Py<PyAny>) {
            self.0.when_ready(Box::new(|| reply(callback)(String::new())));
        }

        fn close(&self) {
            self.0.close();
        }
    }

    #[pyclass(frozen)]
    struct NativeTranslator(Translation);

    #[pymethods]
    impl NativeTranslator {
        #[new]
        fn new() -> Self {
            Self(Translation::default())
        }

        fn call(&self, json: &str) -> String {
            self.0.call(json)
        }

        fn frame(&self, line: &[u8], is_from_agent: bool) -> String {
            self.0.frame(&String::from_utf8_lossy(line), is_from_agent)
        }
    }

    #[pyclass(frozen)]
    struct NativeReader(ReaderBridge);

    #[pymethods]
    impl NativeReader {
        #[new]
        fn new() -> Self {
            Self(ReaderBridge::default())
        }

        fn call(&self, json: String, answered: Py<PyAny>) {
            self.0.call(json, reply(answered));
        }
    }

    #[pyfunction]
    fn maintain(json: String, answered: Py<PyAny>) {
        bridge::maintain(json, reply(answered));
    }

    #[pyfunction]
    fn end_callbacks(py: Python) {
        py.detach(callbacks::end);
    }

    #[pyfunction]
    fn identify(pid: u32) -> String {
        bridge::identify(pid)
    }

    #[pyfunction]
    fn probe_local(py: Python, process: &str) -> String {
        py.detach(|| bridge::probe_local(process))
    }
}
