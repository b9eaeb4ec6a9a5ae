//! The source of every choice in a run.

/// Reads choices from the input. Those after its end come from a fixed sequence.
pub struct Dice<'input> {
    input: std::slice::Iter<'input, u8>,
    afterwards: fastrand::Rng,
}

impl<'input> Dice<'input> {
    pub fn new(input: &'input [u8]) -> Self {
        Self { input: input.iter(), afterwards: fastrand::Rng::with_seed(input.len() as u64) }
    }

    /// While there is, people and faults disturb the run, and orchestrators give out work.
    pub fn has_input(&self) -> bool {
        self.input.len() > 0
    }

    /// `limit` is from 1 to 256.
    pub fn below(&mut self, limit: usize) -> usize {
        if limit == 1 {
            return 0;
        }
        let byte = self.input.next().copied().unwrap_or_else(|| self.afterwards.u8(..));
        usize::from(byte) * limit / 256
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == chances - 1
    }

    /// Whether a fault happens. None does once the input is used up.
    pub fn fault(&mut self, one_in: usize) -> bool {
        self.has_input() && self.one_in(one_in)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len().min(256))].clone()
    }

    /// The weights add up to at most 256.
    pub fn weighted<T: Copy>(&mut self, choices: &[(usize, T)]) -> T {
        let roll = self.below(choices.iter().map(|(weight, _)| weight).sum());
        let mut total = 0;
        let chosen = choices.iter().find(|(weight, _)| {
            total += weight;
            roll < total
        });
        chosen.unwrap().1
    }
}
