//! Lets an autotuner choose a sort for each list. Run it twice: the second run starts from what the first learned.

use whichalgo::{AutotunerOptions, Database, Result};

fn sort_with(algorithm: &str, keys: &mut [u32]) {
    match algorithm {
        "counting" => counting_sort(keys),
        "stable" => keys.sort(),
        _ => keys.sort_unstable(),
    }
}

/// Quick where the keys are small beside their number.
fn counting_sort(keys: &mut [u32]) {
    let mut counts = vec![0; keys.iter().max().map_or(0, |&highest| highest as usize + 1)];
    keys.iter().for_each(|&key| counts[key as usize] += 1);
    let sorted = (0..).zip(counts).flat_map(|(key, count)| std::iter::repeat_n(key, count));
    keys.iter_mut().zip(sorted).for_each(|(slot, key)| *slot = key);
}

/// Stands for the application's input: lists of 64 to 8,192 keys, below a limit of 16 to 262,144.
fn request(number: u32) -> (Vec<u32>, usize) {
    let (len, limit) = (64 << (number % 8), 16 << (number % 15));
    let scramble = |seed: u32| (seed ^ (seed >> 15)).wrapping_mul(0x85EB_CA6B) >> 8;
    (
        (0..len).map(|at: u32| scramble((at + number).wrapping_mul(0x9E37_79B9)) % limit).collect(),
        limit as usize,
    )
}

fn main() -> Result<()> {
    let database = Database::create("sorts.whichalgo")?;
    let settings = AutotunerOptions::new()
        .features(["len", "limit"])
        .candidates(["counting", "stable", "unstable"])
        .default_algorithm("unstable");
    let tuner = database.autotuner("sort", &settings)?;

    for number in 0..10_000 {
        let (mut keys, limit) = request(number);
        tuner.run(&[keys.len(), limit], |algorithm| sort_with(algorithm, &mut keys))?;
        assert!(keys.is_sorted());
    }

    tuner.flush()?;
    let status = tuner.status();
    println!("{} sorts took {:.3} s", status.requests, status.total);
    println!(
        "that is {:.3} s less than the default; exploring cost {:.3} s",
        status.saved, status.lost_exploring
    );
    Ok(())
}
