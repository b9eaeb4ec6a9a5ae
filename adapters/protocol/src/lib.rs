//! The JSON methods of lastword.
