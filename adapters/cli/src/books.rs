//! One store's sessions as they stand, for the commands that report on them.

use anyhow::Result;
use lastword::limits::MAX_DEPTH;
use lastword::supervisor::{self, Remote};
use lastword::{AgentState, Error, Location, Reader, SCRIPT_SUFFIX, View};

use crate::past::Reports;
use crate::standing::{Standing, has_open_task, is_unfinished_run};
use crate::stores::unknown;
use crate::transport::Transport;
use crate::{control, hosting, terminal};

pub struct Books {
    pub store: Location,
    pub reader: Reader,
    /// In the order of their names.
    pub views: Vec<View>,
    /// Looked for only if the store has work that is not over.
    pub has_host: bool,
    reports: Reports,
}

impl Books {
    /// Only reads.
    pub fn read(store: &Location) -> Result<Self, Error> {
        let mut reader = Reader::open(store)?;
        let is_unsettled = reader.views().any(|view| {
            view.busy || view.next_try.is_some() || has_open_task(&view) || has_agent(&view)
        });
        let is_runs_work = |view: View| is_unfinished_run(&view);
        let has_host = match store.folder().is_some() && reader.views().any(is_runs_work) {
            true => control::has_lasting_host(store),
            false => is_unsettled && control::has_host(store),
        };
        if is_unsettled && !has_host {
            // Its host may only just have finished.
            reader = Reader::open(store)?;
        }
        let views = Vec::from_iter(reader.views());
        let workers = views.iter().filter(|view| view.task.is_none());
        let reports = Reports::of(|query| reader.history(query), workers)?;
        Ok(Self { store: store.clone(), reader, views, has_host, reports })
    }

    /// First settles what a dead host has left, if the store can be written.
    pub fn settled(store: &Location, via: Option<&Transport>) -> Result<Self, Error> {
        let books = Self::read(store)?;
        // A host can die between storing an agent's end and releasing its holder.
        let has_leftovers = |folder| supervisor::has_leftovers(store, folder);
        let is_to_settle = !books.has_host
            && (books.views.iter().any(has_agent) || store.folder().is_some_and(has_leftovers))
            && (via.is_some() || control::is_proven_dead(store));
        if !is_to_settle {
            return Ok(books);
        }
        match settle(store, via) {
            Err(error @ (Error::Io { .. } | Error::Database { .. })) => {
                terminal::warn(format_args!("{error}; this shows what was last stored"));
                supervisor::end_unrecorded_orphans(&books.views);
                Ok(books)
            }
            result => result.and_then(|()| Self::read(store)),
        }
    }

    /// As [`Books::read`], for a store that should have this session.
    pub fn with(store: &Location, session: &str) -> Result<Self> {
        let books = match Self::read(store) {
            Err(Error::NoStore { .. }) => return Err(unknown(session)),
            books => books?,
        };
        books.view(session)?;
        Ok(books)
    }

    pub fn view(&self, session: &str) -> Result<&View> {
        let place = self.views.binary_search_by(|view| (*view.session).cmp(session));
        place.map(|place| &self.views[place]).map_err(|_| unknown(session))
    }

    /// All but those that stand for scripts.
    pub fn sessions(&self) -> impl Iterator<Item = &View> {
        self.views.iter().filter(|view| !stands_for_script(view))
    }

    /// The session at the top of its team, or itself.
    pub fn leader<'b>(&'b self, view: &'b View) -> &'b View {
        let above =
            |view: &&View| self.view(view.team_agent.as_ref().and(view.parent.as_ref())?).ok();
        std::iter::successors(Some(view), above).take(MAX_DEPTH).last().unwrap_or(view)
    }

    /// The session, and then its team's workers below it.
    pub fn team<'b>(&'b self, view: &'b View) -> impl Iterator<Item = &'b View> {
        let prefix = format!("{}/", view.session);
        let first = self.views.partition_point(|other| *other.session < *prefix);
        let named_so =
            self.views[first..].iter().take_while(move |it| it.session.starts_with(&prefix));
        let is_member = |other: &&View| self.leader(other).session == self.leader(view).session;
        [view].into_iter().chain(named_so.filter(is_member))
    }

    pub fn standing(&self, view: &View) -> Standing {
        Standing::of(view, self.leader(view), &self.reports, self.has_host)
    }

    pub fn needs_person(&self, view: &View) -> bool {
        self.standing(view).needs_person(view, has_open_task(self.leader(view)))
    }

    /// Whether the session or one of its workers has work that is not over.
    pub fn is_running(&self, view: &View) -> bool {
        self.team(view).any(|member| self.standing(member).state.is_running())
    }
}

fn settle(store: &Location, via: Option<&Transport>) -> Result<(), Error> {
    if let Some(host) = hosting::take_over(store)? {
        supervisor::settle(&host, via.map(|via| via as &dyn Remote), || ())?;
        control::forget_crash(store);
    }
    Ok(())
}

/// Whether it has one that is not proven gone.
pub fn has_agent(view: &View) -> bool {
    view.agent.iter().chain(&view.replaced).any(|agent| agent.state != AgentState::Gone)
}

/// Format 1 has no mark for a script's session, so there its name tells.
fn stands_for_script(view: &View) -> bool {
    view.script
        || view.session.ends_with(SCRIPT_SUFFIX) && view.sends.is_empty() && view.agent.is_none()
}
