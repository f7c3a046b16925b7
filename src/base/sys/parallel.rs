//! Work spread over threads, with the results in the order of the input.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// Applies `work` to every item on at most `width` threads, this one among them.
pub fn map<'a, Item: Sync, Out: Send>(
    items: &'a [Item],
    width: usize,
    work: impl Fn(&'a Item) -> Out + Sync,
) -> Vec<Out> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let claim = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            items.get(index).map(|item| (index, work(item)))
        };
        std::iter::from_fn(claim).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        let others: Vec<_> = (1..width.min(items.len())).map(|_| scope.spawn(drain)).collect();
        let mut results = drain();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Does `here` on this thread, and `aside` on another meanwhile.
pub fn both<Here, Aside: Send>(
    here: impl FnOnce() -> Here,
    aside: impl FnOnce() -> Aside + Send,
) -> (Here, Aside) {
    thread::scope(|scope| {
        let other = scope.spawn(aside);
        (here(), other.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// How many jobs that each start a process are worth running at once.
pub fn width_for(jobs: usize) -> usize {
    match jobs {
        // Asking the system costs more than a small job can gain.
        0..=2 => jobs,
        _ => thread::available_parallelism().map_or(2, usize::from) + 1,
    }
}

/// Goes on after another thread's panic, which is reported when that thread is joined.
pub fn locked<Held>(mutex: &Mutex<Held>) -> MutexGuard<'_, Held> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
