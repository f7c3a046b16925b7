//! Runs steps on one text side by side, with the result of running them in order.

use std::panic::resume_unwind;
use std::thread::{self, ScopedJoinHandle};

/// `step` returns its new text if it changed its input, and whatever else it found.
///
/// With `eager`, all steps start at once. Results are accepted in order, and when one changes the
/// text, the steps after it start again on the new text.
pub fn run<Step: Sync, Note: Send>(
    steps: &[Step],
    input: &str,
    eager: bool,
    step: impl Fn(&Step, &str) -> (Option<String>, Note) + Sync,
) -> (String, Vec<Note>) {
    let mut text = input.to_owned();
    let mut notes = Vec::new();
    thread::scope(|scope| {
        let mut ahead = Vec::<ScopedJoinHandle<_>>::new().into_iter();
        for (index, current) in steps.iter().enumerate() {
            let (changed, note) = if let Some(started) = ahead.next() {
                started.join().unwrap_or_else(|panic| resume_unwind(panic))
            } else {
                let later = steps[index + 1..].iter().filter(|_| eager).map(|later| {
                    let (step, text) = (&step, text.clone());
                    scope.spawn(move || step(later, &text))
                });
                ahead = later.collect::<Vec<_>>().into_iter();
                step(current, &text)
            };
            notes.push(note);
            if let Some(changed) = changed {
                text = changed;
                ahead = Vec::new().into_iter();
            }
        }
    });
    (text, notes)
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_result_is_that_of_the_serial_chain() {
        let mut random = fastrand::Rng::with_seed(11);
        let words = ["a", "b", "c", "ab", "ca", ""];
        for _ in 0..300 {
            let mut word = |limit: usize| words[random.usize(..limit)];
            let input: String = (0..4).map(|_| word(6)).collect();
            let steps: Vec<_> = (0..5).map(|_| (word(5), word(6), word(6).len() as u64)).collect();

            let (mut serial, mut inputs) = (input.clone(), Vec::new());
            for (from, to, _) in &steps {
                inputs.push(serial.clone());
                serial = serial.replace(from, to);
            }
            let result = run(&steps, &input, true, |(from, to, delay), text| {
                thread::sleep(Duration::from_micros(delay * 100));
                (Some(text.replace(from, to)).filter(|new| new != text), text.to_owned())
            });
            assert_eq!(result, (serial, inputs), "{steps:?} on {input:?}");
        }
    }

    #[test]
    fn steps_start_together() {
        let all_started = Barrier::new(3);
        let (_, notes) = run(&[1, 2, 3], "", true, |_, _| (None, all_started.wait().is_leader()));
        assert_eq!(notes.iter().filter(|is_leader| **is_leader).count(), 1);
    }
}
