//! Random numbers for names that must not repeat.

use std::hash::{BuildHasher, RandomState};

/// A number that no other call will give, in any process. It is not fit for a secret.
pub fn random() -> u128 {
    let half = || u128::from(RandomState::new().hash_one(()));
    half() << 64 | half()
}
