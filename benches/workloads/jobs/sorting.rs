//! Sorting 32-bit keys.

use super::{Job, Random};

const SAMPLES: usize = 32;

pub struct Sorting;

impl Job for Sorting {
    const NAME: &'static str = "sorting";
    const ALGORITHMS: &'static [&'static str] = &["counting", "insertion", "merge", "quick", "radix"];
    const FEATURES: [&'static str; 3] = ["descents", "len", "spread"];
    const RULE: &'static str = "insertion up to 20 keys, radix from 1,000, else quick";

    type Input = Vec<u32>;

    fn generate(random: &mut Random) -> Vec<u32> {
        let len = random.size(8, 8192);
        let range = if random.below(2) == 0 { u32::MAX as usize } else { random.size(4, 1 << 24) };
        let mut keys: Vec<u32> = (0..len).map(|_| random.below(range) as u32).collect();
        match random.below(8) {
            0 => keys.sort_unstable(),
            1 => keys.sort_unstable_by(|a, b| b.cmp(a)),
            2 => shuffle_locally(&mut keys, random),
            // New keys were appended to a sorted list.
            3 => keys[..len - len / 16].sort_unstable(),
            4 => keys.chunks_mut(len.div_ceil(2 + random.below(6))).for_each(<[u32]>::sort_unstable),
            _ => {}
        }
        keys
    }

    /// From evenly spaced samples: the share that are lower than the one before, and the highest less the lowest.
    fn features(keys: &Vec<u32>) -> [f64; 3] {
        let samples = (keys.len() / 4).clamp(1, SAMPLES);
        let step = (keys.len() - 1) / samples;
        let (mut lowest, mut highest, mut descents) = (keys[0], keys[0], 0);
        for sample in 1..=samples {
            let key = keys[sample * step];
            descents += u32::from(key < keys[(sample - 1) * step]);
            lowest = lowest.min(key);
            highest = highest.max(key);
        }
        [f64::from(descents) / samples as f64, keys.len() as f64, f64::from(highest - lowest)]
    }

    #[inline(never)]
    fn run(algorithm: usize, keys: &mut Vec<u32>) -> usize {
        match algorithm {
            0 => counting_sort(keys),
            1 => insertion_sort(keys),
            2 => keys.sort(),
            3 => keys.sort_unstable(),
            _ => radix_sort(keys),
        }
        keys.len()
    }

    fn by_hand(keys: &Vec<u32>) -> usize {
        match keys.len() {
            ..=20 => 1,
            1000.. => 4,
            _ => 3,
        }
    }

    fn is_right(before: &Vec<u32>, after: &Vec<u32>, _: usize) -> bool {
        let mut sorted = before.clone();
        sorted.sort_unstable();
        sorted == *after
    }
}

/// Sorted but for neighbours, as events are that arrive a little late.
fn shuffle_locally(keys: &mut [u32], random: &mut Random) {
    keys.sort_unstable();
    for _ in 0..keys.len() / 8 {
        let at = random.below(keys.len() - 4);
        keys.swap(at, at + 1 + random.below(4));
    }
}

fn insertion_sort(keys: &mut [u32]) {
    for next in 1..keys.len() {
        let key = keys[next];
        let mut at = next;
        while at > 0 && keys[at - 1] > key {
            keys[at] = keys[at - 1];
            at -= 1;
        }
        keys[at] = key;
    }
}

/// Keys that are too far apart to count go to the standard sort.
fn counting_sort(keys: &mut [u32]) {
    let highest = keys.iter().copied().max().unwrap_or(0) as usize;
    if highest >= 1 << 16 {
        return keys.sort_unstable();
    }
    let mut counts = vec![0_u32; highest + 1];
    keys.iter().for_each(|&key| counts[key as usize] += 1);
    let mut start = 0;
    for (key, count) in (0..).zip(counts) {
        keys[start..start + count as usize].fill(key);
        start += count as usize;
    }
}

/// A byte at a time from the lowest, as far as any key reaches.
fn radix_sort(keys: &mut Vec<u32>) {
    let bits = u32::BITS - keys.iter().fold(0, |all, key| all | key).leading_zeros();
    let mut spare = vec![0; keys.len()];
    for shift in (0..bits).step_by(8) {
        let digit = |key: u32| usize::from((key >> shift) as u8);
        let mut starts = [0_u32; 256];
        keys.iter().for_each(|&key| starts[digit(key)] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        for &key in keys.iter() {
            spare[starts[digit(key)] as usize] = key;
            starts[digit(key)] += 1;
        }
        std::mem::swap(keys, &mut spare);
    }
}
