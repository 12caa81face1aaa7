//! The statistical features that measure information, in bits, with missing as a value of its own.

use rayon::prelude::*;

use super::statistical::average_or;
use super::{Classes, Extraction, Named, Reason, Value, named};
use crate::dataset::{Nominal, Values};

const NAMES: [&str; 5] = ["class_entropy", "attr_entropy", "mutual_info", "en_attr", "ns_ratio"];
const NO_NOMINAL: Reason = "there is no nominal attribute";

pub(super) fn extract(data: &Extraction) -> Named {
    let nominal: Vec<&Nominal> = data.attributes.iter().filter_map(|column| column.nominal()).collect();
    let entropies: Vec<f64> = nominal.par_iter().map(|column| entropy_of(column)).collect();
    let attribute_entropy = average_or(&entropies, NO_NOMINAL);
    let class_entropy = data.classes().map(|classes| entropy(classes.sizes.iter().copied(), data.rows));
    let mutual_information = data.classes().and_then(|classes| {
        let class_entropy = class_entropy?;
        let shared = |(column, own): (&&Nominal, &f64)| {
            (own + class_entropy - joint_entropy(&column.codes, classes)).max(0.0)
        };
        average_or(&nominal.par_iter().zip(&entropies).map(shared).collect::<Vec<_>>(), NO_NOMINAL)
    });
    let per_shared_bit = |bits: Value| match mutual_information? {
        shared if shared < 1e-12 => Err("the nominal attributes tell nothing about the class"),
        shared => Ok(bits? / shared),
    };
    let attributes_needed = per_shared_bit(class_entropy);
    let noise_to_signal = per_shared_bit(attribute_entropy).map(|ratio| ratio - 1.0);
    named(
        NAMES,
        Ok([class_entropy, attribute_entropy, mutual_information, attributes_needed, noise_to_signal]),
    )
}

fn entropy_of(column: &Nominal) -> f64 {
    let counts = column.counts();
    let rows = column.codes.len();
    let missing = rows - counts.iter().sum::<usize>();
    entropy(counts.into_iter().chain([missing]), rows)
}

/// Counts by sorting, since a table of values by classes can be far larger than the data.
fn joint_entropy(codes: &Values<u32>, classes: &Classes) -> f64 {
    let pair = |code: u32, class: u32| u64::from(code) << 32 | u64::from(class);
    // The rows of each class that a sparse column does not list.
    let mut unlisted = Vec::new();
    let mut pairs = Vec::with_capacity(codes.stored().len());
    match codes {
        Values::Dense(codes) => {
            pairs.extend(codes.iter().zip(classes.codes.iter()).map(|(&code, &class)| pair(code, class)));
        }
        Values::Sparse(sparse) => {
            unlisted.clone_from(&classes.sizes);
            for (row, code) in sparse.entries().filter(|&(_, code)| code != sparse.fill) {
                pairs.push(pair(code, classes.codes[row]));
                unlisted[classes.codes[row] as usize] -= 1;
            }
        }
    }
    pairs.sort_unstable();
    let listed = pairs.chunk_by(|a, b| a == b).map(<[u64]>::len);
    entropy(unlisted.into_iter().chain(listed), codes.len())
}

fn entropy(counts: impl Iterator<Item = usize>, rows: usize) -> f64 {
    let shares = counts.filter(|&count| count > 0).map(|count| count as f64 / rows as f64);
    shares.map(|share| -share * libm::log2(share)).sum()
}
