//! Copies a gate's output to a file as it arrives, without colour codes or secrets.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;

use crate::plan::secrets::Mask;
use crate::state;
use crate::sys::fs::open_private;

const SIZE_LIMIT: usize = 64 << 20;
/// A longer line is written in parts.
const LINE_LIMIT: usize = 1 << 20;

pub struct GateLog {
    file: Option<File>,
    mask: Mask,
    unfinished_line: Vec<u8>,
    written: usize,
}

impl GateLog {
    /// The log, and its path if it could be created.
    pub fn create(gate: &str, mask: Mask) -> (Self, Option<PathBuf>) {
        let name: String = gate.chars().filter(char::is_ascii_alphanumeric).take(30).collect();
        let path = state::area("output").join(format!("{name}-{:08x}.log", fastrand::u32(..)));
        let file = open_private(&path, OpenOptions::new().write(true).truncate(true)).ok();
        let path = file.is_some().then_some(path);
        (Self { file, mask, unfinished_line: Vec::new(), written: 0 }, path)
    }

    fn write_lines(&mut self, length: usize) -> io::Result<()> {
        let lines: Vec<u8> = self.unfinished_line.drain(..length).collect();
        let mut file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&lines)).to_string();
        file.write_all(self.mask.apply(&text).as_bytes())?;
        self.written += lines.len();
        if self.written > SIZE_LIMIT {
            writeln!(file, "\n[the log ends here, at its limit of {} MiB]", SIZE_LIMIT >> 20)?;
            self.file = None;
        }
        Ok(())
    }
}

impl Write for GateLog {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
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
        let _ = self.flush();
    }
}
