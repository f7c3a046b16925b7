//! The JSON Lines log of what ran: appending to it, rotating it and reading it back.

use std::collections::HashMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::base::model::{Deadline, credentials};
use crate::base::sys::fs::open_private;
use crate::base::sys::lock;

const VERSION: u32 = 1;
const FILE_LIMIT: u64 = 4 << 20;
const OLDER_FILES: usize = 3;
const SUBJECT_LIMIT: usize = 2000;

/// One thing that happened. The values of secret files are already masked in its text.
pub struct Entry<'a> {
    pub kind: Kind,
    pub root: &'a Path,
    /// The tool, gate or guard; for a shell command and a Stop, the agent.
    pub name: &'a str,
    /// The file, the command, or the reason.
    pub subject: &'a str,
    /// One word, such as `clean`, `fixed`, `findings`, `passed`, `failed`, `deny` or `block`.
    pub outcome: &'a str,
    pub elapsed: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Shell,
    Guard,
    Tool,
    Gate,
    Stop,
    Commit,
    Push,
}

/// An entry as it is stored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    /// First, so that the start of an entry can be found after a torn one.
    version: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    pub kind: Kind,
    pub root: String,
    pub name: String,
    pub subject: String,
    pub outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ms: Option<u64>,
}

/// Never fails: a log that cannot be written costs only the log.
pub fn record(entry: &Entry) {
    let line = Line {
        version: VERSION,
        time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        kind: entry.kind,
        root: entry.root.to_string_lossy().into_owned(),
        name: fit_to_keep(entry.name),
        subject: fit_to_keep(entry.subject),
        outcome: entry.outcome.to_owned(),
        ms: entry.elapsed.map(|elapsed| elapsed.as_millis() as u64),
    };
    if let Err(error) = append(&line) {
        tracing::debug!("the log cannot be written: {error}");
    }
}

/// Masked before it is cut, since half a credential may not be recognised.
fn fit_to_keep(text: &str) -> String {
    let text = credentials::hide(text, 4 * SUBJECT_LIMIT);
    match text.char_indices().nth(SUBJECT_LIMIT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// Age 0 is the file that is being written.
fn path(age: usize) -> PathBuf {
    let name = if age == 0 { "log.jsonl".to_owned() } else { format!("log.{age}.jsonl") };
    super::dir().join("log").join(name)
}

fn append(line: &Line) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    // One write in append mode, which the system keeps whole among those of other hooks.
    let mut file = open_private(&path(0), OpenOptions::new().append(true))?;
    file.write_all(&bytes)?;
    if file.stream_position()? >= FILE_LIMIT { rotate() } else { Ok(()) }
}

/// A hook that opened the file before this renamed it still writes to it, so no entry is lost.
fn rotate() -> io::Result<()> {
    let lock = lock::acquire(&path(0).with_extension("lock"), Deadline::after(Duration::ZERO));
    if lock.is_none() || fs::metadata(path(0))?.len() < FILE_LIMIT {
        return Ok(());
    }
    for age in (1..OLDER_FILES).rev() {
        let _ = fs::rename(path(age), path(age + 1));
    }
    fs::rename(path(0), path(1))
}

/// Reads each entry once, however the files are renamed between calls.
#[derive(Default)]
pub struct LogReader {
    /// How far each file has been read. A file is known by its first line, since its name changes.
    offsets: HashMap<Vec<u8>, u64>,
}

impl LogReader {
    /// The entries that were added since the last call, oldest first.
    pub fn read_new(&mut self) -> io::Result<Vec<Line>> {
        // Opened in the direction that rotation moves them, so that none can slip past.
        let mut files = Vec::new();
        for path in (0..=OLDER_FILES).map(path) {
            match File::open(path) {
                Ok(file) => files.push(BufReader::new(file)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        let mut lines = Vec::new();
        for mut file in files.into_iter().rev() {
            let Some(first) = whole_line(&mut file)? else { continue };
            let offset = self.offsets.entry(first).or_default();
            file.seek(SeekFrom::Start(*offset))?;
            while let Some(line) = whole_line(&mut file)? {
                *offset += line.len() as u64;
                lines.extend(parse(&line));
            }
        }
        Ok(lines)
    }
}

/// A line without its end may still be being written.
fn whole_line(file: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    Ok(line.ends_with(b"\n").then_some(line))
}

fn parse(line: &[u8]) -> Option<Line> {
    // A write that was cut short has no newline, so the next entry shares its line.
    let after_torn = || {
        let text = String::from_utf8_lossy(line);
        serde_json::from_str(&text[text.rfind(r#"{"version":"#)?..]).ok()
    };
    let line: Line = serde_json::from_slice(line).ok().or_else(after_torn)?;
    // Earlier releases logged credentials as they were typed.
    (line.version == VERSION).then(|| Line { subject: fit_to_keep(&line.subject), ..line })
}
