//! A small history of real timings with one real slowdown, for `examples/sort-nights.csv`.

use crate::workloads::jobs::{Contestant, Job, Random, Sorting, time_each};

const NIGHTS: usize = 20;
const LENGTHS: [usize; 3] = [100, 1_000, 10_000];
const LISTS: usize = 100;

fn sort(name: &str) -> Contestant<'static, Sorting> {
    let algorithm = Sorting::ALGORITHMS.iter().position(|own| *own == name).expect("it is one of the sorts");
    Box::new(move |keys| Sorting::run(algorithm, keys))
}

/// Times two sorts on random keys again and again. On the last night, `quick` runs the stable sort.
pub fn nights() -> String {
    let mut random = Random(0);
    let mut list = |len: usize| (0..len).map(|_| random.bits() as u32).collect::<Vec<_>>();
    let lists = LENGTHS.map(|len| (0..LISTS).map(|_| list(len)).collect::<Vec<_>>());
    let mut table = String::from("night,problem,algorithm,runtime\n");
    for night in 1..=NIGHTS {
        let sorts = [sort(if night < NIGHTS { "quick" } else { "merge" }), sort("radix")];
        for (len, lists) in LENGTHS.iter().zip(&lists) {
            for (name, seconds) in ["quick", "radix"].iter().zip(time_each::<Sorting>(lists, &sorts)) {
                let mean = seconds.iter().sum::<f64>() / LISTS as f64;
                table += &format!("{night},{len} keys,{name},{mean:.3e}\n");
            }
        }
    }
    table
}
