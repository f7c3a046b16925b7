//! What a worker is asked and what it answers: one line of JSON each way on a local socket.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericFilePath, Stream};
use serde::{Deserialize, Serialize};

use super::batch;
use crate::base::model::Deadline;
use crate::tools::{Tool, command};

/// Far above the report on the largest file that editgate reads.
const ANSWER_LIMIT: u64 = 32 << 20;

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Op {
    Run,
    /// Like `Run`, for a file that does not exist, with nobody waiting.
    Warm,
    /// Asks for the current one, to see whether a cached result is still good.
    Generation,
    Status,
    Stop,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a> {
    #[serde(flatten)]
    op: Op,
    args: Vec<&'a str>,
    input: &'a str,
    env: BTreeMap<String, String>,
    limit_seconds: f64,
    batch: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Answer {
    Ran {
        code: i32,
        stdout: String,
        stderr: String,
        generation: Option<String>,
        /// Why this was the worker's last run, if it was.
        leaves: Option<String>,
    },
    Generation {
        generation: String,
    },
    Status(Figures),
    /// This worker is leaving, most often as something that the tool has read has changed.
    Stale {
        #[serde(default)]
        cause: String,
    },
    Declined,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    pub served: u64,
    pub memory: u64,
    /// Why it leaves every request to the command line.
    pub stands_aside: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// The socket closed with no answer that could be read.
    Gone,
    Silent,
}

impl<'a> Request<'a> {
    /// `None` if an argument is not Unicode.
    pub fn new(
        op: Op,
        tool: &Tool,
        arguments: &'a [OsString],
        input: &'a str,
        deadline: Deadline,
    ) -> Option<Self> {
        let args = arguments.iter().map(|argument| argument.to_str()).collect::<Option<_>>()?;
        let limit_seconds = deadline.remaining().as_secs_f64();
        Some(Self { op, args, input, env: variables(tool), limit_seconds, batch: batch::id() })
    }
}

/// The variables that a cold run would have.
fn variables(tool: &Tool) -> BTreeMap<String, String> {
    command::all_variables(tool)
        .into_iter()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .map(|(name, value)| (if cfg!(windows) { name.to_uppercase() } else { name }, value))
        .collect()
}

pub fn connect(address: &Path) -> io::Result<Stream> {
    Stream::connect(address.to_fs_name::<GenericFilePath>()?)
}

pub fn exchange(
    stream: Stream,
    request: &impl Serialize,
    deadline: Deadline,
) -> Result<Answer, Fault> {
    send(stream, request, deadline, |stream| {
        let mut line = Vec::new();
        BufReader::new(stream.take(ANSWER_LIMIT)).read_until(b'\n', &mut line).ok()?;
        serde_json::from_slice(&line).ok()
    })
}

/// Sends a request whose answer is of no interest.
pub fn post(stream: Stream, request: &impl Serialize, deadline: Deadline) -> Result<(), Fault> {
    send(stream, request, deadline, |_| Some(()))
}

fn send<Out: Send + 'static>(
    mut stream: Stream,
    request: &impl Serialize,
    deadline: Deadline,
    then: fn(Stream) -> Option<Out>,
) -> Result<Out, Fault> {
    let mut line = serde_json::to_vec(request).map_err(|_| Fault::Gone)?;
    line.push(b'\n');
    let (sender, finished) = crossbeam_channel::bounded(1);
    // On a thread, since a named pipe takes no timeout. Not joined: the worker may never answer.
    std::thread::spawn(move || {
        sender.send(stream.write_all(&line).ok().and_then(|()| then(stream)))
    });
    finished.recv_deadline(deadline.instant()).map_err(|_| Fault::Silent)?.ok_or(Fault::Gone)
}
