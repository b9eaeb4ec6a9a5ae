//! A scenario's `? why` lines, and what must hold of every explanation.

use lastword_core::history::{Explainer, Explanation, Finding, Topic};
use lastword_core::{Labels, Outcome, Session};

use crate::story::{Checked, Story};

impl Story {
    /// `end`, `wrap_up`, `carry_on` or `queue`, perhaps with `:turn`. Each word after it is a rule, a piece of a
    /// statement, or with `^` a piece of an event. The rules are all that it gives, in order.
    pub fn check_why(&self, question: &str, wanted: &[&str]) -> Checked {
        let (question, turn) =
            question.split_once(':').map_or((question, None), |(a, b)| (a, Some(b)));
        let why = self.explain(self.state.session(&self.session).unwrap(), turn);
        let Finding { statements, events, .. } = match question {
            "end" => why.end,
            "wrap_up" => why.wrap_up.unwrap_or_default(),
            "carry_on" => why.carry_on.unwrap_or_default(),
            _ => why.queue.unwrap_or_default(),
        };
        let is_rule = |word: &&str| word.len() <= 3;
        let (rules, pieces): (Vec<_>, Vec<_>) = wanted.iter().copied().partition(is_rule);
        let is_there = |piece: &&str| match piece.strip_prefix('^') {
            Some(piece) => events.iter().any(|it| it.text.contains(piece)),
            None => statements.iter().any(|it| it.text.contains(piece)),
        };
        if statements.iter().map(|it| &it.rule).eq(rules) && pieces.iter().all(is_there) {
            return Ok(());
        }
        Err(format!("got {statements:#?}\n{:#?}", Vec::from_iter(events.iter().map(|it| &it.text))))
    }

    /// Each turn is explained as its view shows it, and so is each hold.
    pub fn check_explanations_agree_with_views(&self) -> Checked {
        for session in self.state.sessions() {
            let view = session.view(&Labels::default());
            for turn in &view.turns {
                let why = self.explain(session, Some(&turn.turn));
                let told = (why.label.as_ref(), why.outcome, why.by, why.cause);
                let cited = why.end.events.iter().filter(|it| it.topic == Topic::Turn).count();
                let is_judged =
                    |it: &Finding| it.statements.iter().all(|it| !it.text.contains("dropped"));
                if told != (Some(&turn.label), Some(turn.outcome), turn.by, turn.cause)
                    || cited < 1 + usize::from(turn.outcome != Outcome::Running)
                    || why.wrap_up.as_ref().map(is_judged) != view.parent.as_ref().map(|_| true)
                    || view.hold.is_some()
                        && why.queue.as_ref().is_none_or(|it| it.events.is_empty())
                {
                    return Err(format!("{why:#?}"));
                }
            }
        }
        Ok(())
    }

    fn explain(&self, session: &Session, turn: Option<&str>) -> Explanation {
        let mut explainer = Explainer::new(session);
        self.log.iter().cloned().for_each(|(position, event)| explainer.take(position, event));
        let why = explainer.explain(turn, &Labels::default()).unwrap();

        let mut backwards = Explainer::new(session);
        for record in self.log.chunk_by(|a, b| a.0 == b.0).rev() {
            let events = record.iter().map(|(_, event)| event.clone()).collect();
            if backwards.take_earlier(record[0].0, events, turn) {
                break;
            }
        }
        let mut from_less = backwards.explain(turn, &Labels::default()).unwrap();
        from_less.whole_history = why.whole_history;
        assert_eq!(from_less, why, "reading backwards stopped too soon");
        why
    }
}
