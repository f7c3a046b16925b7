//! Copies a gate's output to a file as it arrives, without colour codes or secrets.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use crate::base::state;
use crate::base::sys::code_page;
use crate::base::sys::fs::open_private;
use crate::project::secrets::Mask;

/// Past this, only the end is kept, where runners put their failures and totals.
const SIZE_LIMIT: usize = 16 << 20;
const END_LIMIT: usize = 4 << 20;
/// A longer line is written in parts.
const LINE_LIMIT: usize = 1 << 20;

pub struct GateLog {
    file: Option<File>,
    mask: Mask,
    unfinished_line: Vec<u8>,
    written: usize,
    /// The latest of what came past the limit, and how much came between.
    end: VecDeque<u8>,
    left_out: usize,
}

impl GateLog {
    /// The log, and its path if it could be created.
    pub fn create(gate: &str, mask: Mask) -> (Self, Option<PathBuf>) {
        let name: String = gate.chars().filter(char::is_ascii_alphanumeric).take(30).collect();
        let path = state::area("output").join(format!("{name}-{:08x}.log", fastrand::u32(..)));
        let file = open_private(&path, OpenOptions::new().write(true).truncate(true)).ok();
        let path = file.is_some().then_some(path);
        let (unfinished_line, end) = <_>::default();
        (Self { file, mask, unfinished_line, written: 0, end, left_out: 0 }, path)
    }

    fn write_lines(&mut self, length: usize) -> io::Result<()> {
        let lines: Vec<u8> = self.unfinished_line.drain(..length).collect();
        let mut file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let text = anstream::adapter::strip_str(&code_page::decode(&lines)).to_string();
        file.write_all(self.mask.apply(&text).as_bytes())?;
        self.written += lines.len();
        Ok(())
    }

    fn hold_end(&mut self, chunk: &[u8]) {
        self.end.extend(chunk);
        let excess = self.end.len().saturating_sub(END_LIMIT);
        self.end.drain(..excess);
        self.left_out += excess;
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.left_out > 0 {
            // A line that lacks a part may hold a part of a secret, which the mask would miss.
            let cut = self.end.iter().position(|byte| *byte == b'\n').unwrap_or(self.end.len());
            self.end.drain(..cut);
            let left_out = self.left_out + self.unfinished_line.len() + cut;
            self.unfinished_line = format!("[{left_out} bytes left out]").into_bytes();
        }
        self.unfinished_line.extend(self.end.drain(..));
        self.flush()
    }
}

impl Write for GateLog {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        if self.written > SIZE_LIMIT {
            self.hold_end(chunk);
            return Ok(chunk.len());
        }
        self.unfinished_line.extend(chunk);
        let held = self.unfinished_line.len();
        match chunk.iter().rev().position(|byte| *byte == b'\n') {
            Some(after_newline) => self.write_lines(held - after_newline)?,
            None if held > LINE_LIMIT => self.write_lines(held)?,
            None => {}
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_lines(self.unfinished_line.len())
    }
}

impl Drop for GateLog {
    fn drop(&mut self) {
        let _ = self.finish();
        state::prune::after_writing(self.written);
    }
}
