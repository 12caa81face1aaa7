//! Time and memory from a file to its 77 meta-features: against pymfe, and on large generated files.
//!
//! `cargo bench --bench features [-- pymfe|large|families|sparse]`. It needs Linux, for peak memory, and for `pymfe` the datasets
//! in `../shared` and a `python` that has pymfe. Each measurement has a process of its own.

mod families;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use whichalgo::{Dataset, DatasetOptions, FeatureOptions, ReadOptions};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const DATASETS: [&str; 5] = ["iris", "credit-g", "soybean", "segment", "spambase"];
/// Rows, columns and classes.
const SHAPES: [(usize, usize, u32); 5] =
    [(100_000, 50, 3), (1_000_000, 50, 3), (2_000, 2_000, 3), (200, 20_000, 3), (100_000, 20, 5_000)];

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["extract", file] => extract(Path::new(file)),
        ["pymfe"] => against_pymfe(),
        ["large"] => large_files(),
        ["families"] => families::dense(),
        ["sparse"] => families::sparse(),
        [] => against_pymfe().and_then(|()| large_files()),
        _ => Err("give pymfe, large, families, sparse or nothing".into()),
    }
}

/// Prints CPU seconds, peak MB and wall seconds, reading included.
fn extract(file: &Path) -> Outcome {
    let cpu = cpu_time::ProcessTime::now();
    let wall = Instant::now();
    let features =
        Dataset::read(file, &ReadOptions::new(), &DatasetOptions::new())?.features(&FeatureOptions::new())?;
    let cpu = cpu.elapsed().as_secs_f64();
    let wall = wall.elapsed().as_secs_f64();
    assert_eq!(features.values().len(), 77);
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak =
        status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).ok_or("no peak memory")?;
    println!("{cpu} {} {wall}", peak.parse::<f64>()? * 1024.0 / 1e6);
    Ok(())
}

fn figures(command: &mut Command) -> Outcome<Vec<f64>> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(String::from_utf8(output.stdout)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
}

fn ours(file: &Path) -> Outcome<Vec<f64>> {
    figures(Command::new(std::env::current_exe()?).arg("extract").arg(file))
}

fn against_pymfe() -> Outcome {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let print = |name: &str, [cpu, peer_cpu, memory, peer_memory]: [f64; 4]| {
        let faster = peer_cpu / cpu;
        let smaller = peer_memory / memory;
        println!(
            "| {name} | {cpu:.3} | {peer_cpu:.2} | {faster:.0} | {memory:.0} | {peer_memory:.0} | {smaller:.0} |"
        );
    };
    println!("| Dataset | CPU s | pymfe | Ratio | Peak MB | pymfe | Ratio |\n|---|--:|--:|--:|--:|--:|--:|");
    let mut all = [0.0; 4];
    for name in DATASETS {
        let file = repository.join(format!("../shared/data/datasets/{name}.arff"));
        let mut python = Command::new("python");
        // Idle BLAS threads spin, which would count against pymfe.
        python.env("OMP_NUM_THREADS", "1").arg(repository.join("benches/features/pymfe_peer.py")).arg(&file);
        let ours = ours(&file)?;
        let peer = figures(&mut python)?;
        print(name, [ours[0], peer[0], ours[1], peer[1]]);
        all = [all[0] + ours[0], all[1] + peer[0], ours[1].max(all[2]), peer[1].max(all[3])];
    }
    print("total time, highest peak", all);
    Ok(())
}

fn large_files() -> Outcome {
    println!(
        "\n| Rows | Columns | Classes | File MB | CPU s | Wall s | Peak MB |\n|--:|--:|--:|--:|--:|--:|--:|"
    );
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("generated.csv");
    for (rows, columns, classes) in SHAPES {
        generate(&file, rows, columns, classes)?;
        let size = file.metadata()?.len() / 1_000_000;
        let figures = ours(&file)?;
        println!(
            "| {rows} | {columns} | {classes} | {size} | {:.1} | {:.1} | {:.0} |",
            figures[0], figures[2], figures[1]
        );
    }
    Ok(())
}

/// Every tenth column is nominal and the last is the class. A cell hints at the class, and one in 100 is missing.
fn generate(file: &Path, rows: usize, columns: usize, classes: u32) -> Outcome {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut out = BufWriter::new(File::create(file)?);
    writeln!(out, "{}class", (1..columns).map(|column| format!("x{column},")).collect::<String>())?;
    for _ in 0..rows {
        let class = random.random_range(0..classes);
        for column in 1..columns {
            let hint = (class as usize + column) % 3 * (column % 4) * 400_000;
            let cell = hint + random.random_range(0..5_000_000) + random.random_range(0..5_000_000);
            match (random.random_bool(0.01), column % 10) {
                (true, _) => write!(out, ",")?,
                (_, 0) => write!(out, "v{},", cell / 2_000_000)?,
                _ => write!(out, "{}.{:06},", cell / 1_000_000, cell % 1_000_000)?,
            }
        }
        writeln!(out, "c{class}")?;
    }
    Ok(out.flush()?)
}
