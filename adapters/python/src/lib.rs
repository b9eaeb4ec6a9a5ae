//! Passes JSON between Python and lastword. `python/lastword` makes the typed interface of it.

mod callbacks;

use pyo3::prelude::*;

/// No call here waits. What takes time is given to a callback, on another thread.
#[pymodule]
mod _native {
    use lastword_protocol::bridge::{self, Bridge, ReaderBridge, Stream, Translation};
    use pyo3::prelude::*;

    use crate::callbacks::{self, reply};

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
