//! What each family costs on one core, for a dense table in memory and for sparse ARFF files.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use whichalgo::ndarray::{Array1, Array2};
use whichalgo::{Dataset, DatasetOptions, Family, FeatureOptions};

use super::{Outcome, ours};

const ROWS: usize = 100_000;
const COLUMNS: usize = 100;
const SPARSE_SHAPES: [[usize; 2]; 2] = [[5_000, 31_666], [10_000, 43_272]];
const WORDS_PER_ROW: usize = 140;

pub fn dense() -> Outcome {
    let mut random = Random::seed_from_u64(0);
    let cells = Array2::from_shape_simple_fn((ROWS, COLUMNS), || random.random_range(-1.0..1.0));
    let signal =
        |row: usize| cells.row(row).iter().take(10).sum::<f64>() + 3.0 * cells[[row, 10]] * cells[[row, 11]];
    let quantity: Array1<f64> = (0..ROWS).map(|row| signal(row) + random.random_range(-1.5..1.5)).collect();
    let classes = quantity.mapv(|value| f64::from(value > 0.0));
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    println!("\n| Task | Families | CPU s |\n|---|---|--:|");
    for target in [classes, quantity] {
        let dataset =
            Dataset::from_ndarray("dense", cells.view(), Some(target.view()), &DatasetOptions::new())?;
        let task = dataset.task().ok_or("there is a target")?;
        for families in Family::ALL.chunks(1).chain([Family::ALL]) {
            let cpu = cpu_time::ProcessTime::now();
            one_core.install(|| dataset.features(&FeatureOptions::new().families(families)))?;
            let name = if let [only] = families { only.name() } else { "all" };
            println!("| {task} | {name} | {:.2} |", cpu.elapsed().as_secs_f64());
        }
    }
    Ok(())
}

pub fn sparse() -> Outcome {
    println!("\n| Sparse rows | Columns | CPU s | Peak MB |\n|--:|--:|--:|--:|");
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("sparse.arff");
    for [rows, columns] in SPARSE_SHAPES {
        write_word_counts(&file, rows, columns)?;
        let figures = ours(&file)?;
        println!("| {rows} | {columns} | {:.1} | {:.0} |", figures[0], figures[1]);
    }
    Ok(())
}

/// Words follow Zipf's law.
fn write_word_counts(file: &Path, rows: usize, columns: usize) -> Outcome {
    let mut random = Random::seed_from_u64(0);
    let mut out = BufWriter::new(File::create(file)?);
    writeln!(out, "@relation words")?;
    for column in 0..columns {
        writeln!(out, "@attribute w{column} numeric")?;
    }
    writeln!(out, "@attribute class {{c0,c1,c2}}\n@data")?;
    for row in 0..rows {
        let word = |_| (columns as f64).powf(random.random()) as usize - 1;
        let mut words: Vec<usize> = (0..WORDS_PER_ROW).map(word).collect();
        words.sort_unstable();
        write!(out, "{{")?;
        for same in words.chunk_by(|a, b| a == b) {
            write!(out, "{} {},", same[0], same.len())?;
        }
        writeln!(out, "{columns} c{}}}", row % 3)?;
    }
    Ok(out.flush()?)
}
