//! RIPPER (Cohen 1995) for two classes.

use rand::seq::SliceRandom;
use whichalgo_core::control::Control;
use whichalgo_core::error::Result;
use whichalgo_core::random::Random;

use super::condition::Condition;
use super::grow::Grower;
use super::length::{exception_bits, rule_bits};
use super::rows::Rows;
use super::sorted::SortedFeatures;

/// Rules are added until the description is this many bits longer than the shortest seen.
const SURPLUS_BITS: f64 = 64.0;
const OPTIMISATION_PASSES: usize = 2;

/// Rules for the rarer class; the other is the default.
pub(super) struct RuleSet {
    pub predicts_positive: bool,
    pub rules: Vec<Conjunction>,
}

#[derive(Clone)]
pub(super) struct Conjunction {
    pub conditions: Vec<Condition>,
    /// The rows to learn from that meet every condition.
    pub covers: Rows,
    bits: f64,
}

/// Learns to tell the `positive` rows, which are among `rows`, from the rest of `rows`.
pub(super) fn ripper(
    features: &SortedFeatures,
    rows: &Rows,
    positive: &Rows,
    random: Random,
    control: &Control,
) -> Result<RuleSet> {
    let predicts_positive = 2 * positive.count() <= rows.count();
    let target = if predicts_positive { positive.clone() } else { rows.without(positive) };
    let mut rules = Vec::new();
    if target.count() > 0 {
        let mut learner = Ripper { features, rows, target, grower: Grower::new(features), random, control };
        learner.cover_the_rest(&mut rules)?;
        for _ in 0..OPTIMISATION_PASSES {
            learner.optimise(&mut rules)?;
            learner.cover_the_rest(&mut rules)?;
            let mut keep = learner.shortest(&rows.cleared(), &rules.iter().collect::<Vec<_>>()).keep;
            rules.retain(|_| keep.pop() == Some(true));
        }
    }
    rules.iter_mut().for_each(Conjunction::drop_implied_conditions);
    Ok(RuleSet { predicts_positive, rules })
}

struct Ripper<'a> {
    features: &'a SortedFeatures,
    rows: &'a Rows,
    /// The class that the rules describe.
    target: Rows,
    grower: Grower<'a>,
    random: Random,
    control: &'a Control,
}

struct ShortestDescription {
    bits: f64,
    /// Which rules stay, last rule first.
    keep: Vec<bool>,
}

impl Ripper<'_> {
    /// Adds rules until none is needed, one is wrong half the time, or the description grows too long.
    fn cover_the_rest(&mut self, rules: &mut Vec<Conjunction>) -> Result<()> {
        let mut covered = self.covered_by(rules);
        let mut theory: f64 = rules.iter().map(|rule| rule.bits).sum();
        let mut shortest = theory + self.exception_bits(&covered);
        while self.target.without(&covered).count() > 0 {
            self.control.check()?;
            let open = self.rows.without(&covered);
            let (growing, pruning) = self.split(&open);
            let precision = |right, wrong| (right + 1.0) / (right + wrong + 2.0);
            let rule = self.grow_and_prune(&[], &growing, &pruning, precision);
            let gained = rule.covers.and(&open);
            covered = covered.or(&gained);
            theory += rule.bits;
            let length = theory + self.exception_bits(&covered);
            let mostly_wrong = 2 * gained.count_shared(&self.target) <= gained.count();
            if rule.conditions.is_empty() || mostly_wrong || length > shortest + SURPLUS_BITS {
                break;
            }
            shortest = shortest.min(length);
            rules.push(rule);
        }
        Ok(())
    }

    /// Sets each rule against a replacement grown anew and a revision grown from it.
    fn optimise(&mut self, rules: &mut [Conjunction]) -> Result<()> {
        let mut earlier = self.rows.cleared();
        for position in 0..rules.len() {
            self.control.check()?;
            let rule = &rules[position];
            let later = &rules[position + 1..];
            let (growing, pruning) = self.split(&self.rows.without(&earlier));
            // Only on rows that no other rule covers does this one change the error of the whole set.
            let pruning = pruning.without(&self.covered_by(later));
            let variants = [&rule.conditions[..], &[]]
                .map(|start| self.grow_and_prune(start, &growing, &pruning, |right, wrong| right - wrong));
            let length_with = |rule: &Conjunction| {
                let rules: Vec<&Conjunction> = std::iter::once(rule).chain(later).collect();
                self.shortest(&earlier, &rules).bits
            };
            let mut best = rule.clone();
            let mut shortest = length_with(rule);
            for variant in variants.into_iter().filter(|variant| !variant.conditions.is_empty()) {
                let length = length_with(&variant);
                if length < shortest {
                    best = variant;
                    shortest = length;
                }
            }
            earlier = earlier.or(&best.covers);
            rules[position] = best;
        }
        Ok(())
    }

    /// Deletes, from the last, each rule that lengthens the description of what `earlier` leaves open.
    fn shortest(&self, earlier: &Rows, rules: &[&Conjunction]) -> ShortestDescription {
        let mut before = vec![earlier.clone()];
        for rule in rules {
            before.push(before[before.len() - 1].or(&rule.covers));
        }
        let mut exceptions = self.exception_bits(&before[rules.len()]);
        let mut after = self.rows.cleared();
        let mut theory = 0.0;
        let mut keep = Vec::new();
        for (rule, before) in rules.iter().zip(&before).rev() {
            let others = before.or(&after);
            let own = rule.covers.without(&others);
            let without = self.exception_bits(&others);
            let pays = exceptions + rule.bits < without && 2 * own.count_shared(&self.target) > own.count();
            if pays {
                after = after.or(&rule.covers);
                theory += rule.bits;
            } else {
                exceptions = without;
            }
            keep.push(pays);
        }
        ShortestDescription { bits: theory + exceptions, keep }
    }

    /// Two thirds of each class to grow on, and one third to prune on.
    fn split(&mut self, rows: &Rows) -> (Rows, Rows) {
        let mut pruning = rows.cleared();
        for class in [rows.and(&self.target), rows.without(&self.target)] {
            let mut members: Vec<usize> = class.iter().collect();
            let third = members.len() / 3;
            let (drawn, _) = members.partial_shuffle(&mut self.random, third);
            drawn.iter().for_each(|&row| pruning.insert(row));
        }
        (rows.without(&pruning), pruning)
    }

    /// Grows a rule from `start`, and keeps the first conditions that are worth most by the pruning rows that
    /// they get right and wrong. Where none beats covering everything, those rows have nothing to say and
    /// all conditions stay.
    fn grow_and_prune(
        &mut self,
        start: &[Condition],
        growing: &Rows,
        pruning: &Rows,
        worth: fn(f64, f64) -> f64,
    ) -> Conjunction {
        let classes = [pruning.and(&self.target), pruning.without(&self.target)];
        let right_and_wrong =
            |covers: &Rows| classes.each_ref().map(|class| class.count_shared(covers) as f64);
        let mut conditions = Vec::new();
        let mut covers = self.rows.clone();
        let mut pruned = None;
        let [right, wrong] = right_and_wrong(&covers);
        let mut best = worth(right, wrong);
        self.grower.restart();
        while let Some(condition) = start
            .get(conditions.len())
            .copied()
            .or_else(|| self.grower.best_condition(&growing.and(&covers), &self.target))
        {
            conditions.push(condition);
            covers = covers.and(&self.features.meeting(&condition));
            let [right, wrong] = right_and_wrong(&covers);
            if worth(right, wrong) > best {
                (best, pruned) = (worth(right, wrong), Some((conditions.len(), covers.clone())));
            }
            // Further conditions can at best shed the wrong rows; if that is not enough, they would be pruned.
            if pruned.is_some() && worth(right, 0.0) <= best {
                break;
            }
        }
        let (kept, covers) = pruned.unwrap_or((conditions.len(), covers));
        conditions.truncate(kept);
        Conjunction { conditions, covers, bits: rule_bits(kept, self.features.condition_count) }
    }

    fn covered_by(&self, rules: &[Conjunction]) -> Rows {
        rules.iter().fold(self.rows.cleared(), |covered, rule| covered.or(&rule.covers))
    }

    fn exception_bits(&self, covered: &Rows) -> f64 {
        exception_bits(
            self.rows.count(),
            self.target.count(),
            covered.count(),
            covered.count_shared(&self.target),
        )
    }
}

impl Conjunction {
    /// Growing may tighten a bound that the rule already has.
    fn drop_implied_conditions(&mut self) {
        let mut later = self.conditions.clone();
        self.conditions.retain(|condition| {
            later.remove(0);
            !later.iter().any(|other| other.implies(condition))
        });
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use whichalgo_core::matrix::Matrix;
    use whichalgo_core::random::seeded;

    use super::*;

    fn learn(features: &Matrix, positive: &[bool], seed: u64) -> RuleSet {
        let rows = Rows::matching(positive, |_| true);
        let positive = Rows::matching(positive, |&is| is);
        ripper(&SortedFeatures::new(features, &[]), &rows, &positive, seeded(seed, 0), &Control::new())
            .unwrap()
    }

    fn uniform(rows: usize, columns: usize, random: &mut Random) -> Matrix {
        Matrix::new(rows, columns, (0..rows * columns).map(|_| random.random()).collect())
    }

    #[test]
    fn planted_rules_are_recovered_from_noisy_data() {
        let planted: [&[(usize, bool, f64)]; 2] =
            [&[(0, true, 0.6), (1, false, 0.4)], &[(2, false, 0.3), (5, true, 0.5)]];
        let meets = |row: &[f64], rule: &[(usize, bool, f64)]| {
            rule.iter().all(|&(feature, above, threshold)| (row[feature] > threshold) == above)
        };
        for seed in 0..5 {
            let mut random = seeded(seed, 1);
            let features = uniform(3000, 10, &mut random);
            let truth = features.rows().map(|row| planted.iter().any(|rule| meets(row, rule)));
            let noisy: Vec<bool> = truth.map(|label| label != random.random_bool(0.1)).collect();
            let found = learn(&features, &noisy, seed);
            assert!(found.predicts_positive && found.rules.len() <= 3, "seed {seed}");
            for rule in planted {
                let has = |found: &Conjunction, &(feature, above, threshold): &(usize, bool, f64)| {
                    let close = |c: &Condition| (c.threshold - threshold).abs() < 0.03;
                    found.conditions.iter().any(|c| (c.feature, c.above) == (feature, above) && close(c))
                };
                assert!(found.rules.iter().any(|found| rule.iter().all(|c| has(found, c))), "seed {seed}");
            }
        }
    }

    #[test]
    fn pure_noise_gives_next_to_no_rules() {
        let mut random = seeded(3, 1);
        let features = uniform(1000, 10, &mut random);
        let labels: Vec<bool> = (0..1000).map(|_| random.random_bool(0.3)).collect();
        let rules: usize = (0..10).map(|seed| learn(&features, &labels, seed).rules.len()).sum();
        assert!(rules <= 20, "{rules} rules in ten sets");
    }

    #[test]
    fn a_missing_value_meets_no_condition() {
        let values = (0..300).map(|row| if row % 3 == 0 { f64::NAN } else { f64::from(row % 10) });
        let features = Matrix::new(300, 1, values.collect());
        let labels: Vec<bool> = features.cells().iter().map(|&value| value <= 3.0).collect();
        let found = learn(&features, &labels, 0);
        assert_eq!(found.rules.len(), 1);
        assert_eq!(found.rules[0].conditions, [Condition { feature: 0, above: false, threshold: 3.0 }]);
        assert_eq!(found.rules[0].covers, Rows::matching(&labels, |&is| is));
    }
}
