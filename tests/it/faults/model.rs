//! A seeded simulation: two conversations and a person work in two work trees, and an oracle that
//! runs the checks afresh judges every answer.
//!
//! `EDITGATE_TEST_SEEDS=7..9` chooses the seeds, and `EDITGATE_TEST_BINARY` names another build.

mod agent;
mod client;
mod ledger;
mod oracle;
mod person;
mod project;
mod simulation;
mod steps;
mod waking;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use project::Templates;
use simulation::Simulation;

const TURNS_PER_SEED: usize = 20;

#[test]
#[ignore = "needs real tools"]
fn red_never_passes_in_silence_green_is_never_refused_and_every_turn_ends() {
    let (templates, seeds) = (Templates::default(), Mutex::new(seeds()));
    let (counts, faults) = (Mutex::new(BTreeMap::<&str, usize>::new()), Mutex::new(Vec::new()));
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            let mut simulation = Simulation::new(seed, &templates);
            let outcome = simulation.run(TURNS_PER_SEED);
            let mut counts = counts.lock().unwrap();
            for (what, count) in &simulation.world.counts {
                *counts.entry(what).or_default() += count;
            }
            if let Err(fault) = outcome {
                let summary = format!("seed {seed}: {fault}");
                println!("--- seed {seed}\n{}\n{summary}\n", simulation.world.trace.join("\n"));
                faults.lock().unwrap().push(summary);
            }
        }
    };
    std::thread::scope(|scope| {
        // A seed spends much of its time waiting.
        for _ in 0..3 * std::thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
    });
    let (counts, faults) = (counts.into_inner().unwrap(), faults.into_inner().unwrap());
    println!("{counts:#?}");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let endings = ["stop: blocked", "stop: passed", "interruption", "stop: released"];
    let steps = ["install", "generator", "parallel edits", "save during a command"];
    for what in endings.into_iter().chain(steps) {
        assert!(counts.contains_key(what), "no {what} was simulated");
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("EDITGATE_TEST_SEEDS") else {
        return 0..(super::size(300, 20_000) / TURNS_PER_SEED) as u64;
    };
    let (first, end) = range.split_once("..").expect("a range of seeds, such as 7..9");
    first.parse().unwrap()..end.parse().unwrap()
}
