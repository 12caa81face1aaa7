//! Counting what two sorted sets share, as a search engine does with its posting lists.

use std::cmp::Ordering;

use super::{Job, Random};

pub struct Intersection;

/// Neither is empty.
#[derive(Clone)]
pub struct Sets {
    small: Vec<u32>,
    large: Vec<u32>,
}

impl Job for Intersection {
    const NAME: &'static str = "intersection";
    const ALGORITHMS: &'static [&'static str] = &["binary", "bitmap", "branchless", "galloping", "merge"];
    const FEATURES: [&'static str; 3] = ["large", "small", "span"];
    const RULE: &'static str = "galloping where one set is 32 times the other, else merge";

    type Input = Sets;

    fn generate(random: &mut Random) -> Sets {
        let large = random.size(64, 32_768);
        let small = (large / random.size(1, 1024)).max(4);
        let span = large * random.size(2, 1024);
        // Recent documents alone, or all.
        let start = if random.below(4) == 0 { span - span / 8 } else { 0 };
        Sets { small: random_set(small, start, span, random), large: random_set(large, 0, span, random) }
    }

    /// The span is that of the small set.
    fn features(Sets { small, large }: &Sets) -> [f64; 3] {
        [large.len() as f64, small.len() as f64, f64::from(small[small.len() - 1] - small[0])]
    }

    #[inline(never)]
    fn run(algorithm: usize, Sets { small, large }: &mut Sets) -> usize {
        match algorithm {
            0 => small.iter().filter(|key| large.binary_search(key).is_ok()).count(),
            1 => by_bitmap(small, large),
            2 => by_branchless_merge(small, large),
            3 => by_galloping(small, large),
            _ => by_merge(small, large),
        }
    }

    fn by_hand(sets: &Sets) -> usize {
        if sets.large.len() >= 32 * sets.small.len() { 3 } else { 4 }
    }

    fn is_right(before: &Sets, _: &Sets, answer: usize) -> bool {
        answer == before.small.iter().filter(|key| before.large.binary_search(key).is_ok()).count()
    }
}

fn random_set(draws: usize, start: usize, end: usize, random: &mut Random) -> Vec<u32> {
    let mut keys: Vec<u32> = (0..draws).map(|_| (start + random.below(end - start)) as u32).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn by_merge(small: &[u32], large: &[u32]) -> usize {
    let (mut in_small, mut in_large, mut shared) = (0, 0, 0);
    while in_small < small.len() && in_large < large.len() {
        match small[in_small].cmp(&large[in_large]) {
            Ordering::Less => in_small += 1,
            Ordering::Greater => in_large += 1,
            Ordering::Equal => (in_small, in_large, shared) = (in_small + 1, in_large + 1, shared + 1),
        }
    }
    shared
}

fn by_branchless_merge(small: &[u32], large: &[u32]) -> usize {
    let (mut in_small, mut in_large, mut shared) = (0, 0, 0);
    while in_small < small.len() && in_large < large.len() {
        let (first, second) = (small[in_small], large[in_large]);
        shared += usize::from(first == second);
        in_small += usize::from(first <= second);
        in_large += usize::from(first >= second);
    }
    shared
}

fn by_galloping(small: &[u32], mut large: &[u32]) -> usize {
    let mut shared = 0;
    for key in small {
        let mut reach = 1;
        while reach < large.len() && large[reach] < *key {
            reach *= 2;
        }
        let window = &large[reach / 2..large.len().min(reach + 1)];
        large = &large[reach / 2 + window.partition_point(|other| other < key)..];
        shared += usize::from(large.first() == Some(key));
    }
    shared
}

/// Marks the small set, and looks up the part of the large one that lies within it.
fn by_bitmap(small: &[u32], large: &[u32]) -> usize {
    let (first, last) = (small[0], small[small.len() - 1]);
    let mut words = vec![0_u64; (last - first) as usize / 64 + 1];
    for offset in small.iter().map(|key| key - first) {
        words[offset as usize / 64] |= 1 << (offset % 64);
    }
    let within = &large[large.partition_point(|&key| key < first)..large.partition_point(|&key| key <= last)];
    let bit = |offset: u32| (words[offset as usize / 64] >> (offset % 64)) as usize & 1;
    within.iter().map(|key| bit(key - first)).sum()
}
