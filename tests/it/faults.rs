//! Tries to make editgate lose an edit or pass a red tree. `tests/faults` runs these at full size.

mod differential;
mod model;
#[cfg(target_os = "linux")]
mod storm;
mod surroundings;

fn size(quick: usize, full: usize) -> usize {
    if std::env::var_os("EDITGATE_TEST_FULL").is_some() { full } else { quick }
}
