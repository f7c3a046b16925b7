//! Runs other tests of this program again, in changed surroundings.

use std::process::Command;

use super::team::succeed;
use crate::support::{assert_has, finish};

/// `wrapper` runs the words that are added to it. It gets the tests whose names begin with one of
/// `wanted`, without the heavy ones and those whose names hold one of `except`.
#[track_caller]
pub fn pass_under(wrapper: &mut Command, wanted: &[&str], except: &[&str]) {
    let program = std::env::current_exe().unwrap();
    let listing = succeed(Command::new(&program).args(["--list", "--format", "terse"]));
    let all = listing.lines().filter_map(|line| line.strip_suffix(": test"));
    let is_left_out = |name: &str| ["::heavy"].iter().chain(except).any(|it| name.contains(it));
    let mut names = Vec::new();
    for start in wanted {
        let before = names.len();
        names.extend(all.clone().filter(|name| name.starts_with(start) && !is_left_out(name)));
        assert!(names.len() > before, "no test's name begins with {start}");
    }
    let ran = finish(wrapper.arg(program).args(["--include-ignored", "--exact"]).args(&names), b"");
    assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
    assert_has(&ran.stdout, &format!(" {} passed;", names.len()));
}
