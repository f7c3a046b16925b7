//! Drains a child's stream into bounded memory.

use std::collections::VecDeque;
use std::io::{ErrorKind, PipeReader, Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::base::model::Deadline;
use crate::base::sys::code_page;
use crate::base::sys::parallel::locked;

/// A stream, or its head and tail.
#[derive(Debug, Default)]
pub struct Captured {
    pub bytes: Vec<u8>,
    /// Whether `bytes` is less than the child wrote.
    pub incomplete: bool,
}

impl Captured {
    /// The stream as text, without colour codes.
    pub fn text(&self) -> String {
        anstream::adapter::strip_str(&code_page::decode(&self.bytes)).to_string()
    }
}

impl From<Vec<u8>> for Captured {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, incomplete: false }
    }
}

#[derive(Default)]
struct Buffer {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
    /// Under the same lock, so that a slow write is not taken for a stream that has gone quiet.
    copy: Option<Box<dyn Write + Send>>,
}

impl Buffer {
    fn push(&mut self, chunk: &[u8], limit: usize) {
        let tail_limit = (limit / 4).min(1 << 20);
        let room = (limit - tail_limit).saturating_sub(self.head.len());
        let (head, tail) = chunk.split_at(room.min(chunk.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(tail_limit);
        self.tail.drain(..excess);
        self.dropped += excess;
        // A full disk costs the copy, not the result.
        self.copy.take_if(|copy| copy.write_all(chunk).is_err());
    }

    fn size(&self) -> usize {
        self.head.len() + self.tail.len() + self.dropped
    }
}

pub(super) struct Reader {
    buffer: Arc<Mutex<Buffer>>,
    closed: Receiver<()>,
}

impl Reader {
    pub fn start(mut pipe: PipeReader, limit: usize, copy: Option<Box<dyn Write + Send>>) -> Self {
        let buffer = Arc::new(Mutex::new(Buffer { copy, ..Buffer::default() }));
        let (sender, closed) = crossbeam_channel::bounded(0);
        let shared = Arc::clone(&buffer);
        // Not joined: a grandchild that escaped can hold this pipe open.
        std::thread::spawn(move || {
            let mut chunk = vec![0; 64 << 10];
            loop {
                let length = match pipe.read(&mut chunk) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => break,
                    Ok(length) => length,
                };
                locked(&shared).push(&chunk[..length], limit);
            }
            drop(sender);
        });
        Self { buffer, closed }
    }

    /// Waits for the end of the stream: until `grace`, and a little longer while it still flows.
    pub fn finish(self, grace: Deadline) -> Captured {
        let latest = grace.instant() + Duration::from_secs(1);
        let mut until = grace;
        let mut seen = usize::MAX;
        let mut cut_off = false;
        while self.closed.recv_deadline(until.instant()) == Err(RecvTimeoutError::Timeout) {
            let size = locked(&self.buffer).size();
            cut_off = until.instant() > latest;
            if size == seen || cut_off {
                break;
            }
            (seen, until) = (size, Deadline::after(Duration::from_millis(100)));
        }
        let Buffer { head: mut bytes, tail, dropped, copy } =
            std::mem::take(&mut *locked(&self.buffer));
        // Closing it writes its end, which must not be left to a thread that may never finish.
        drop(copy);
        if dropped > 0 {
            bytes.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        bytes.extend(tail);
        Captured { bytes, incomplete: dropped > 0 || cut_off }
    }
}

#[cfg(test)]
#[test]
fn a_slow_copy_costs_none_of_the_stream() {
    struct SlowDisk(crossbeam_channel::Sender<()>);
    impl Write for SlowDisk {
        fn write(&mut self, chunk: &[u8]) -> std::io::Result<usize> {
            let _ = self.0.send(());
            std::thread::sleep(Duration::from_millis(500));
            Ok(chunk.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let (pipe, mut child) = std::io::pipe().unwrap();
    let (sender, writing) = crossbeam_channel::unbounded();
    let reader = Reader::start(pipe, 100, Some(Box::new(SlowDisk(sender))));
    child.write_all(b"start, ").unwrap();
    writing.recv().unwrap();
    child.write_all(b"end").unwrap();
    drop(child);
    assert_eq!(reader.finish(Deadline::after(Duration::ZERO)).text(), "start, end");
}
