//! Distances where features are huge, tiny, mere rounding noise, or absent.

use whichalgo::{
    Database, Method, NeighborOptions, Options, Problem, Queries, Run, Scaling, Snapshot, Transaction,
};

/// The problems are named by their positions. NaN is missing.
fn store(rows: &[[f64; 2]]) -> Snapshot {
    let database = Database::in_memory().unwrap();
    let fill = |tx: &mut Transaction<'_>| {
        for (number, row) in rows.iter().enumerate() {
            let name = number.to_string();
            let known = ["x", "y"].into_iter().zip(*row).filter(|(_, value)| !value.is_nan());
            tx.add_problem(&Problem::new(&name).features(known))?;
            tx.add_run(&Run::new(&name, "a").runtime(1.0))?;
            tx.add_run(&Run::new(&name, "b").runtime(2.0))?;
        }
        Ok(())
    };
    database.write(fill).unwrap();
    database.snapshot().unwrap()
}

fn nearest(snapshot: &Snapshot, [x, y]: [f64; 2], options: &NeighborOptions) -> (String, f64) {
    let advice = snapshot.neighbors(&Queries::one("new", [("x", x), ("y", y)]).unwrap(), options).unwrap();
    let nearest = &advice.answers[0].neighbors[0];
    (nearest.problem.clone(), nearest.distance)
}

#[test]
fn unscaled_distances_are_right_at_any_magnitude() {
    for size in [1e-200, 1e150, 1e300] {
        let snapshot = store(&[[20.0 * size, 30.0 * size], [5.0 * size, 6.0 * size]]);
        let (name, distance) =
            nearest(&snapshot, [2.0 * size; 2], &NeighborOptions::new().scaling(Scaling::None));
        assert_eq!(name, "1");
        assert!((distance / size - 5.0).abs() < 1e-12, "{distance:e}");
    }
}

#[test]
fn rounding_noise_is_no_range() {
    for [first, second] in [[0.3, 0.1 + 0.2], [1e-17, -3e-17]] {
        let snapshot = store(&[[0.0, first], [1.0, second]]);
        let (name, distance) = nearest(&snapshot, [0.9, 1000.0], &NeighborOptions::new());
        assert_eq!(name, "1");
        assert!(distance < 1.0, "{distance:e}");
    }
    let tiny_units = store(&[[0.0, 1e-20], [0.0, 3e-20]]);
    assert_eq!(nearest(&tiny_units, [0.0, 2.9e-20], &NeighborOptions::new()).0, "1");
}

#[test]
fn a_problem_without_features_is_no_neighbour() {
    for count in [4, 10_100] {
        let mut rows: Vec<[f64; 2]> = (0..count).map(|number| [f64::from(number); 2]).collect();
        rows.push([f64::NAN; 2]);
        let snapshot = store(&rows);
        let median = f64::from(count - 1) / 2.0;
        let query = Queries::one("new", [("x", median), ("y", median)]).unwrap();
        let found = snapshot.neighbors(&query, &NeighborOptions::new()).unwrap();
        let voters = snapshot.recommend(&query, &Options::new().method(Method::Knn)).unwrap();
        for advice in [found, voters] {
            let neighbors = &advice.answers[0].neighbors;
            assert!(neighbors.len() >= 4);
            assert!(neighbors.iter().all(|neighbor| neighbor.problem != count.to_string()));
        }
    }
}
