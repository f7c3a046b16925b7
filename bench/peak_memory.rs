//! Runs a command, and prints its peak memory in bytes. A child of Python's would be charged with
//! Python's own.

use std::process::{Command, Stdio};

const RUSAGE_CHILDREN: i32 = -1;
/// Where `ru_maxrss` is in a 64-bit `struct rusage`.
const MAXRSS: usize = 4;

unsafe extern "C" {
    fn getrusage(who: i32, usage: &mut [i64; 18]) -> i32;
}

#[allow(clippy::disallowed_methods)]
fn main() -> std::io::Result<()> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status()?;
    let mut usage = [0; 18];
    // SAFETY: `usage` has the size and alignment of a `struct rusage`.
    assert_eq!(unsafe { getrusage(RUSAGE_CHILDREN, &mut usage) }, 0);
    println!("{}", usage[MAXRSS] * if cfg!(target_os = "macos") { 1 } else { 1024 });
    Ok(())
}
