//! `lastword run`: from its arguments to a plan, which is then carried out here or in the background.

mod cast;
pub mod codex_flags;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lastword::{Error, Location, Reader, SCRIPT_SUFFIX, View};
use serde_json::json;

use crate::amounts::duration;
use crate::exits::Misuse;
use crate::keyboard::Keyboard;
use crate::memory::Memory;
use crate::runner::{self, Audience, Plan, Task, Work};
use crate::screen::{self, Format};
use crate::stores::Chosen;
use crate::word::Word;
use crate::{input, standing, terminal};
use cast::Cast;

pub const EXAMPLES: &str = r#"Examples:
  lastword run -s fix "Fix the build."               Ctrl-C stops it
  lastword run -c "Now add a test."                  Continue this folder's latest session
  lastword run --agent codex --detach "Port it."     Then use status, attach, send or wait
  git diff | lastword run -q --stdin "Review this."  Print only the answer
  lastword run --worker --timeout 10m - < task.txt   Always ends with a report, or says why not
  lastword run --team --worker-agent codex "Port."   Claude leads, Codex works"#;

#[derive(clap::Args)]
#[command(before_help = EXAMPLES, after_help = "--help lists the exit codes.")]
#[command(after_long_help = standing::EXIT_CODES)]
pub struct Arguments {
    /// Continue this session with its agent and folder, or begin it under this name
    #[arg(long, short, value_name = "NAME")]
    session: Option<String>,
    /// Continue this folder's latest session (or the one named) exactly as it last ran
    #[arg(long = "continue", short)]
    continues: bool,
    /// Refuse to continue a session that exists
    #[arg(long, conflicts_with = "continues")]
    new: bool,
    /// Run in the background, and print the session's name. Requests wait for `lastword answer`
    #[arg(long, short, conflicts_with_all = ["events", "verbose"])]
    detach: bool,
    /// Add standard input to the prompt
    #[arg(long)]
    stdin: bool,
    #[command(flatten)]
    store: Chosen,
    #[command(flatten)]
    output: screen::Options,
    /// Print only the final answer
    #[arg(long, short, conflicts_with_all = ["json", "events"], help_heading = "Output")]
    quiet: bool,
    /// Print one JSON object at the end, in place of the text
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Write the agent's traffic, and so the whole conversation, to a new file for `lastword trace`
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    record: Option<PathBuf>,
    #[command(flatten)]
    cast: Cast,
    /// Stop the agent after this long, such as 90s or 10m. A worker is then asked to report
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Long work")]
    timeout: Option<Duration>,
    /// After the timeout, end the agent if it has not stopped within this time
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "60s")]
    #[arg(help_heading = "Long work")]
    grace: Duration,
    /// Stop the agent if it shows no progress for this long
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = "Long work")]
    stall: Option<Duration>,
    /// Start a new agent although the last one may still run on another machine
    #[arg(long, help_heading = "Long work")]
    replace: bool,
    /// A model wrote the worker's task: the agent runs no /command and reads no @file for it
    #[arg(long, help_heading = "Workers and teams")]
    verbatim: bool,
    /// Let workers that a person stopped work again
    #[arg(long, help_heading = "Workers and teams")]
    resume: bool,
    /// The message, or - to read it from standard input
    prompt: String,
    /// Arguments for the agent
    #[arg(last = true, value_name = "AGENT_ARGS")]
    agent_arguments: Vec<OsString>,
}

pub fn main(arguments: Arguments) -> Result<ExitCode> {
    let plan = arguments.plan()?;
    let reads_stdin = arguments.stdin || arguments.prompt == input::FROM_STDIN;
    // A pipe's writer can be slower than this program's start, so it is looked at again at the end.
    let warn_of_input = || {
        let is_unread = !reads_stdin && input::is_waiting();
        if is_unread {
            terminal::warn("standard input is left unread; --stdin adds it to the prompt");
        }
        is_unread
    };
    let has_warned = warn_of_input();
    let code = match arguments.detach {
        true => arguments.detach(&plan)?,
        false => runner::carry_out(&plan, arguments.audience(reads_stdin))?,
    };
    if !has_warned {
        warn_of_input();
    }
    Ok(code)
}

impl Arguments {
    /// Whatever can be wrong with the input is found before anything is stored.
    fn plan(&self) -> Result<Plan> {
        // In Claude Code this would continue the session.
        let is_name = || {
            self.store
                .of_session(&self.prompt)
                .is_ok_and(|it| matches!(stored(&it, &self.prompt), Ok(Some(_))))
        };
        ensure!(
            !(self.resume && self.session.is_none() && is_name()),
            Misuse("to continue a session, use `lastword run -s NAME MESSAGE` or `lastword resume NAME`".into())
        );
        let name = match &self.session {
            Some(name) => name.clone(),
            None if self.continues => self.latest_here()?,
            None => format!("run-{:08x}", fastrand::u32(..)),
        };
        let view = stored(&self.store.of_session(&name)?, &name)?;
        self.require_own_name(&name, view.as_ref())?;
        let setup = self.cast.setup(&self.agent_arguments, view.as_ref(), self.continues)?;
        ensure!(
            setup.worker || !self.verbatim,
            Misuse("--verbatim is for a worker's task; add --worker".into())
        );
        if setup.team.is_some() && !view.is_some_and(|it| it.task.is_some_and(|task| task.team)) {
            self.require_free_worker_names(&name)?;
        }
        setup.agent()?;
        let Self { timeout, grace, stall, verbatim, .. } = *self;
        let text = input::message(&self.prompt, self.stdin)?;
        Ok(Plan {
            work: Work::Task(Task { text, timeout, grace: Some(grace), stall, verbatim }),
            record: self.record.as_ref().map(Word::new),
            must_be_new: self.new,
            replaces: self.replace,
            lifts_stops: self.resume,
            ..Plan::new(&self.store, name.into(), setup)
        })
    }

    fn require_own_name(&self, name: &str, view: Option<&View>) -> Result<()> {
        ensure!(view.is_some() || !self.continues, crate::stores::unknown(name));
        ensure!(
            view.is_some() || !name.ends_with(SCRIPT_SUFFIX),
            "names that end in {SCRIPT_SUFFIX} are lastword's own; use another"
        );
        let mut leaders = name.rmatch_indices('/').map(|(end, _)| &name[..end]);
        let is_led_by = |leader: &&str| {
            let Ok(store) = self.store.of_session(leader) else { return false };
            let found = |name| stored(&store, name).ok().flatten();
            let leads_team = |view: View| view.task.is_some_and(|task| task.team);
            found(name).is_some_and(|worker| worker.team_agent.is_some())
                || view.is_none() && found(leader).is_some_and(leads_team)
        };
        match leaders.find(is_led_by) {
            Some(leader) => bail!(
                "{name:?} is the name of a worker of team {leader:?}; talk to it with \
                 `lastword send`, or use another name"
            ),
            None => Ok(()),
        }
    }

    /// In one store the rules see to this.
    fn require_free_worker_names(&self, leader: &str) -> Result<()> {
        let prefix = crate::stores::folder_name(&format!("{leader}/"));
        let is_taken = |store: &Location| {
            let name = store.folder().and_then(|folder| folder.file_name());
            name.is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
        };
        ensure!(
            self.store.is_named() || !self.store.all()?.iter().any(is_taken),
            "other sessions have names that begin with \"{leader}/\", as this team's workers would; \
             use another name, or remove those"
        );
        Ok(())
    }

    fn latest_here(&self) -> Result<String> {
        let folder = self.cast.folder()?;
        // A store that cannot be read cannot be continued.
        let readers = self.store.all()?.into_iter().flat_map(Reader::open);
        let views = readers.flat_map(|reader| Vec::from_iter(reader.views()));
        let here =
            views.filter(|view| Memory::of(view).is_some_and(|it| it.setup.belongs_to(&folder)));
        let latest = here.max_by_key(|view| view.active_at.max(view.opened_at));
        let latest = latest.with_context(|| {
            format!("no session has worked in {folder:?}; leave out -c, or name one with --session")
        })?;
        Ok(latest.session.to_string())
    }

    fn audience(&self, has_read_stdin: bool) -> Audience {
        let format = match (self.json, self.quiet) {
            (true, _) => Format::Json,
            (_, true) => Format::Answer,
            _ => Format::Text,
        };
        Audience::Present {
            output: self.output,
            format,
            keyboard: Keyboard::find(has_read_stdin),
            tells_name: self.session.is_none() && format == Format::Text,
        }
    }

    fn detach(&self, plan: &Plan) -> Result<ExitCode> {
        runner::detach(plan)?;
        let (session, store) = (&plan.session, plan.store()?.to_string());
        match self.json {
            true => writeln!(
                io::stdout(),
                "{}",
                terminal::json(json!({"session": session, "store": store}))
            )?,
            false => writeln!(io::stdout(), "{}", terminal::one_line(session))?,
        }
        if io::stderr().is_terminal() && !self.quiet {
            let name = self.store.words_for(session);
            terminal::warn(format_args!("`lastword attach {name}` follows it"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn stored(store: &Location, session: &str) -> Result<Option<View>> {
    match Reader::open(store) {
        Err(Error::NoStore { .. }) => Ok(None),
        reader => Ok(reader?.view(session).ok()),
    }
}
