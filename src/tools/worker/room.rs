//! Which workers fit into memory. Nothing here reads or writes anything.

use std::time::Duration;

/// For a worker that is too busy to say, or has not started.
pub const USUAL_SIZE: u64 = 200 << 20;
/// A worker that was used this recently is likely to be used again.
const IN_USE: Duration = Duration::from_secs(5 * 60);

pub struct Resident {
    pub memory: u64,
    pub idle: Duration,
    /// It serves the folder that room is made for, and so stays.
    pub is_neighbour: bool,
}

/// The workers to stop, by index, so that `wanted` more bytes fit into `budget`. `None` if that would
/// take one that is in use, and the newcomer `can_run_cold`. Work trees that are edited by turns would
/// otherwise each stop the worker that is needed next.
pub fn to_stop(
    all: &[Resident],
    wanted: u64,
    budget: u64,
    can_run_cold: bool,
) -> Option<Vec<usize>> {
    let mut total = wanted + all.iter().map(|it| it.memory).sum::<u64>();
    let mut leaving: Vec<_> = (0..all.len()).filter(|at| !all[*at].is_neighbour).collect();
    leaving.sort_by_key(|at| std::cmp::Reverse(all[*at].idle));
    leaving.retain(|at| {
        let is_over = total > budget;
        total -= all[*at].memory;
        is_over
    });
    (!can_run_cold || leaving.iter().all(|at| all[*at].idle > IN_USE)).then_some(leaving)
}

#[cfg(test)]
#[test]
fn memory_decides_and_workers_in_use_do_not_push_each_other_out() {
    let resident = |&(memory, minutes, is_neighbour): &(u64, u64, bool)| Resident {
        memory,
        idle: Duration::from_secs(60 * minutes),
        is_neighbour,
    };
    for (all, can_run_cold, expected) in [
        (&[(3, 0, false); 30][..], true, Some(vec![])),
        (&[(40, 9, false), (40, 20, false), (20, 0, false)], true, Some(vec![1])),
        (&[(50, 1, false), (50, 2, false)], true, None),
        (&[(50, 1, false), (50, 2, false)], false, Some(vec![1])),
        (&[(500, 20, true)], true, Some(vec![])),
    ] {
        let all: Vec<_> = all.iter().map(resident).collect();
        assert_eq!(to_stop(&all, 10, 100, can_run_cold), expected);
    }
}
