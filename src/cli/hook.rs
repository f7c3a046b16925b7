//! `editgate hook`. Except with `--wake`, it exits 0 and prints only JSON: clients read all else as
//! a verdict.

use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::base::model::{Agent, Deadline, Limit};
use crate::base::sys::parallel::locked;
use crate::base::sys::shutdown;
use crate::hook;
use crate::hook::clients::{self, Incoming};
use crate::setup::{self, WiringScope};

/// Clients send the whole file, twice, with an edit.
const PAYLOAD_LIMIT: u64 = 64 << 20;

/// Answer one event from a coding agent, read on stdin
#[derive(Parser, Default)]
#[command(bin_name = "editgate hook")]
pub struct HookArgs {
    /// The client that is calling [default: recognised from the event]
    #[arg(long, value_name = "NAME")]
    agent: Option<Agent>,
    /// Answer within this many seconds, whatever the configuration says
    #[arg(long, value_name = "SECONDS")]
    deadline: Option<Limit>,
    /// Where the hook is wired; with `user`, only trusted repositories are worked in
    #[arg(long)]
    scope: Option<WiringScope>,
    /// Wait for the checks that Stop left running; if one fails, say so on stderr and exit 2
    #[arg(long)]
    wake: bool,
}

pub fn run() -> ExitCode {
    let (args, misuse) = match HookArgs::try_parse_from(std::env::args_os().skip(1)) {
        Ok(args) => (args, None),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => (HookArgs::default(), error.to_string().lines().next().map(str::to_owned)),
    };
    let deadline = args.deadline.map_or_else(Deadline::never, |limit| Deadline::after(limit.0));
    if args.wake {
        return wake(&args, deadline);
    }
    let call = Arc::new(Exchange::default());
    if args.deadline.is_some() {
        let call = Arc::clone(&call);
        std::thread::spawn(move || {
            std::thread::sleep(deadline.remaining());
            call.fail("its --deadline was reached");
            shutdown::clean_up();
            std::process::exit(0);
        });
    }
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    let answer = AssertUnwindSafe(|| answer(&args, misuse, &call, deadline));
    match catch_unwind(answer) {
        Ok(Ok(())) => {}
        Ok(Err(error)) => call.fail(&format!("{error:#}")),
        Err(_) => call.fail("it hit an internal error; EDITGATE_LOG=error shows where"),
    }
    ExitCode::SUCCESS
}

/// Only a failed check is worth waking the agent for, so any error of our own ends in silence.
fn wake(args: &HookArgs, deadline: Deadline) -> ExitCode {
    let Ok(Incoming { request, .. }) = read_event(args) else { return ExitCode::SUCCESS };
    shutdown::set_last_moment(deadline);
    let is_admitted = setup::admit(&request, args.agent, args.scope, true).is_none();
    let Some(failure) = is_admitted.then(|| hook::wake(&request, deadline)).flatten() else {
        return ExitCode::SUCCESS;
    };
    let _ = writeln!(std::io::stderr(), "{failure}");
    ExitCode::from(2)
}

fn read_event(args: &HookArgs) -> Result<Incoming> {
    let mut payload = Vec::new();
    let mut stdin = std::io::stdin().take(PAYLOAD_LIMIT + 1);
    stdin.read_to_end(&mut payload).context("stdin cannot be read")?;
    ensure!(stdin.limit() > 0, "the event is larger than the limit of {} MiB", PAYLOAD_LIMIT >> 20);
    clients::parse(args.agent, &payload)
}

fn answer(
    args: &HookArgs,
    misuse: Option<String>,
    call: &Exchange,
    deadline: Deadline,
) -> Result<()> {
    let incoming = read_event(args)?;
    let incoming = call.incoming.get_or_init(|| incoming);
    if let Some(misuse) = misuse {
        anyhow::bail!(
            "its hook command is wrong, or this editgate is too old for it ({misuse}); upgrade editgate, or run `editgate init` again"
        );
    }
    // Work ends early enough to be reported in full before the fallback answer is due.
    let margin = (deadline.remaining() / 4).min(Duration::from_millis(1500));
    let deadline = Deadline::after(deadline.remaining().saturating_sub(margin));
    shutdown::set_last_moment(deadline);
    let reply = setup::admit(&incoming.request, args.agent, args.scope, false)
        .map_or_else(|| hook::answer(&incoming.request, deadline), Ok)?;
    call.send(|| clients::render(incoming, &reply));
    Ok(())
}

/// One call from a client, which gets exactly one answer.
#[derive(Default)]
struct Exchange {
    incoming: std::sync::OnceLock<Incoming>,
    answered: Mutex<bool>,
}

impl Exchange {
    fn fail(&self, cause: &str) {
        self.send(|| match self.incoming.get() {
            Some(incoming) => clients::render(incoming, &hook::failed(&incoming.request, cause)),
            None => Some(clients::render_unread(&format!("editgate checked nothing: {cause}."))),
        });
    }

    fn send(&self, json: impl FnOnce() -> Option<String>) {
        let mut answered = locked(&self.answered);
        if !*answered && let Some(json) = json() {
            let _ = writeln!(std::io::stdout(), "{}", in_ascii(&json));
        }
        *answered = true;
    }
}

/// The same JSON, which no code page of PowerShell's can garble on its way to the client.
fn in_ascii(json: &str) -> String {
    let mut ascii = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => ascii.push(byte.into()),
            None => ascii += &format!("\\u{unit:04x}"),
        }
    }
    ascii
}
