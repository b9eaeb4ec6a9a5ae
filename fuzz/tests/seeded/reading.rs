//! Reading only the end of a history gives what reading all of it does.

use arbitrary::{Result, Unstructured};
use lastword_core::history::{Explainer, PageStart, TurnPage, TurnReader};
use lastword_core::{Event, Labels, Session, Settings, State, TurnId, decide, plausible_request};
use lastword_store::simulation::{later, seeded};

type Log = [Vec<Event>];

#[test]
fn explanations_and_pages_need_no_history_before_where_they_stop() {
    let mut shortened = [0; 2];
    (0..150).for_each(|seed| seeded(seed, 20_000, |u| play(u, &mut shortened)));
    assert!(
        shortened.iter().all(|count| *count > 200),
        "too few readings stop early: {shortened:?}"
    );
}

fn play(u: &mut Unstructured, [explanations, pages]: &mut [usize; 2]) -> Result<()> {
    let (mut state, mut now, mut log) = (State::default(), 0.into(), Vec::new());
    while !u.is_empty() {
        now = later(u, now)?;
        let request = plausible_request(u, &state, now)?;
        if let Ok(decision) = decide(&state, &Settings::default(), now, &[request]) {
            log.push(decision.events.clone());
            decision.apply(&mut state);
        }
    }
    for session in state.sessions() {
        let is_own = |event: &&Event| event.session.as_ref() == Some(session.id());
        let own =
            Vec::from_iter(log.iter().map(|it| Vec::from_iter(it.iter().filter(is_own).cloned())));
        let all = page(session, &own, None, usize::MAX).unwrap().turns;
        let is_unique = |id: &&TurnId| all.iter().filter(|it| it.turn.turn == **id).count() == 1;
        for turn in all.iter().map(|it| &it.turn.turn).filter(is_unique).map(Some).chain([None]) {
            *explanations +=
                usize::from(explains_from_less(session, &log, turn.map(TurnId::as_str)));
            let mut start = PageStart::new(turn.cloned(), 2);
            let first = own.iter().rposition(|events| start.is_at(events)).unwrap_or_default();
            assert_eq!(page(session, &own[first..], turn, 2), page(session, &own, turn, 2));
            *pages += usize::from(own[..first].iter().any(|events| !events.is_empty()));
        }
    }
    Ok(())
}

/// Whether reading backwards left something out.
fn explains_from_less(session: &Session, log: &Log, turn: Option<&str>) -> bool {
    let (mut forwards, mut backwards) = (Explainer::new(session), Explainer::new(session));
    let records = || log.iter().cloned().enumerate().map(|(place, events)| (place as u64, events));
    records()
        .for_each(|(place, events)| events.into_iter().for_each(|it| forwards.take(place, it)));
    records().rev().any(|(place, events)| backwards.take_earlier(place, events, turn));
    let [whole, mut part] =
        [forwards, backwards].map(|it| it.explain(turn, &Labels::default()).unwrap());
    let is_less = !std::mem::replace(&mut part.whole_history, true);
    assert_eq!(part, whole);
    is_less
}

fn page(session: &Session, log: &Log, before: Option<&TurnId>, limit: usize) -> Option<TurnPage> {
    let labels = Labels::default();
    let mut reader = TurnReader::for_page(session.id(), before.cloned(), limit, &labels);
    log.iter().flatten().for_each(|event| reader.take(event));
    reader.into_page()
}
