//! Where each moment lies. Long gaps are squeezed, so that a night at rest hides no second of work.

use std::collections::BTreeMap;

use lastword::Timestamp;

use super::lanes::Lane;

/// The widths are in pixels, on a page that is no wider than it has to be.
pub const MARK: f64 = 20.0;
const PER_GAP: f64 = 14.0;
const LEAST_TURN: f64 = 150.0;
const BETWEEN_TICKS: f64 = 110.0;

pub struct Axis {
    places: BTreeMap<Timestamp, f64>,
    pub width: f64,
}

impl Axis {
    pub fn of(lanes: &[Lane]) -> Self {
        // For each moment, the most marks that one lane has there, and the turns that end there.
        let mut moments: BTreeMap<_, (usize, Vec<Timestamp>)> = BTreeMap::new();
        for lane in lanes {
            for together in lane.marks.chunk_by(|a, b| a.at == b.at) {
                let (marks, _) = moments.entry(together[0].at).or_default();
                *marks = together.len().max(*marks);
            }
            for turn in &lane.turns {
                moments.entry(turn.started_at).or_default();
                turn.ended_at
                    .into_iter()
                    .for_each(|end| moments.entry(end).or_default().1.push(turn.started_at));
            }
        }
        let (mut places, mut x, mut before) = (BTreeMap::new(), MARK, None);
        for (at, (marks, starts)) in moments {
            x += PER_GAP * before.replace(at).map_or(0.0, |it| at.since(it).as_secs_f64().ln_1p());
            x = starts
                .iter()
                .filter_map(|it| places.get(it))
                .fold(x, |x, start| x.max(start + LEAST_TURN));
            places.insert(at, x);
            x += MARK * (marks as f64).max(0.25);
        }
        Self { places, width: x + LEAST_TURN }
    }

    /// As a percentage, so that a wider page spreads out.
    pub fn place(&self, at: Timestamp) -> f64 {
        self.places.get(&at).map_or(100.0, |x| 100.0 * x / self.width)
    }

    /// Moments that are far enough apart to be labelled.
    pub fn ticks(&self) -> impl Iterator<Item = Timestamp> {
        let mut free_from = 0.0;
        let has_room = move |(_, x): &(_, &f64)| {
            let is_free = **x >= free_from;
            free_from = if is_free { *x + BETWEEN_TICKS } else { free_from };
            is_free
        };
        self.places.iter().filter(has_room).map(|(at, _)| *at)
    }
}
