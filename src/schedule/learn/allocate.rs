//! Divides time among solvers, so as to minimise PAR10 on some weighted problems.

use super::slots::{Attempt, Slot, Spread};
use whichalgo_learn::Eligible;

/// The number of lengths that a new slot may have. The hot loops run over them, so they vectorise.
pub(super) const LENGTHS: usize = 16;
/// A new slot takes its time from the slots that have more than this share, in proportion.
const LONG_SLOT: f32 = 0.1;
/// It may take at most this share of their time.
const MOST_TAKEN: f32 = 0.6;

/// A training problem that stands in for the new one.
#[derive(Clone, Copy)]
pub(super) struct Neighbor<'a> {
    pub weight: f32,
    pub runtimes: &'a [f32],
}

/// What validation chooses about the division of time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Strategy {
    pub spread: Spread,
    /// On each core.
    pub most_slots: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Allocator {
    pub strategy: Strategy,
    /// At most the number of algorithms.
    pub cores: usize,
    /// The lengths of a new slot, as rising shares of the available time.
    pub lengths: [f32; LENGTHS],
    /// A slot that gains less PAR10 than this is not worth starting a solver for.
    pub least_gain: f32,
    /// For each algorithm, how long it has run in vain already.
    pub already_run: Vec<f32>,
    /// The algorithms that may get a slot.
    pub eligible: Eligible,
}

/// One core's slots and their PAR10.
#[derive(Clone)]
struct Sequence {
    slots: Vec<Slot>,
    par10: f32,
}

/// The search for one core's slots.
struct Search<'a> {
    allocator: &'a Allocator,
    neighbors: &'a [Neighbor<'a>],
    available: f32,
    /// The algorithms that run on other cores.
    elsewhere: Vec<usize>,
}

/// The PAR10 of adding one algorithm for each length, before the other slots or after them.
#[derive(Clone, Copy, Default)]
struct Insertion {
    first: [f32; LENGTHS],
    last: [f32; LENGTHS],
}

impl Allocator {
    pub fn limited_to(&self, eligible: Eligible) -> Self {
        Self { eligible, ..self.clone() }
    }

    fn algorithms(&self) -> impl Iterator<Item = usize> {
        (0..self.already_run.len()).filter(|&algorithm| self.eligible.contains(algorithm))
    }

    /// Each core's slots, which add up to the `available` time.
    pub fn allocate(&self, neighbors: &[Neighbor<'_>], available: f32) -> Vec<Vec<Slot>> {
        let alone = |algorithm| vec![Slot { algorithm, time: available }];
        let mut cores: Vec<Vec<Slot>> =
            self.main_solvers(neighbors, available).into_iter().map(alone).collect();
        for core in 0..cores.len() {
            let mut unsolved = neighbors.to_vec();
            let mut elsewhere = Vec::new();
            for (_, slots) in cores.iter().enumerate().filter(|&(other, _)| other != core) {
                elsewhere.extend(slots.iter().map(|slot| slot.algorithm));
                for neighbor in &mut unsolved {
                    neighbor.weight *= self.strategy.spread.run_all(slots, neighbor.runtimes).failure;
                }
            }
            let search = Search { allocator: self, neighbors: &unsolved, available, elsewhere };
            cores[core] = search.improve(cores[core].clone());
        }
        cores
    }

    /// One solver for each core: each time the one that most improves on those before it.
    fn main_solvers(&self, neighbors: &[Neighbor<'_>], available: f32) -> Vec<usize> {
        let par10 = |neighbor: &Neighbor<'_>, algorithm: usize| {
            self.strategy.spread.run(neighbor.runtimes[algorithm], available).par10()
        };
        let mut chosen = Vec::new();
        let mut best_so_far = vec![f32::INFINITY; neighbors.len()];
        while chosen.len() < self.cores {
            let total_with = |algorithm: usize| -> f32 {
                let each = neighbors.iter().zip(&best_so_far);
                each.map(|(neighbor, best)| neighbor.weight * best.min(par10(neighbor, algorithm))).sum()
            };
            let unused = self.algorithms().filter(|algorithm| !chosen.contains(algorithm));
            let totals = unused.map(|algorithm| (algorithm, total_with(algorithm)));
            let Some((algorithm, _)) = totals.min_by(|(_, a), (_, b)| a.total_cmp(b)) else { break };
            for (best, neighbor) in best_so_far.iter_mut().zip(neighbors) {
                *best = best.min(par10(neighbor, algorithm));
            }
            chosen.push(algorithm);
        }
        chosen
    }
}

impl Search<'_> {
    fn spread(&self) -> Spread {
        self.allocator.strategy.spread
    }

    fn sequence(&self, slots: Vec<Slot>) -> Sequence {
        let weighted = |own: &Neighbor<'_>| own.weight * self.spread().run_all(&slots, own.runtimes).par10();
        Sequence { par10: self.neighbors.iter().map(weighted).sum(), slots }
    }

    fn improve(&self, slots: Vec<Slot>) -> Vec<Slot> {
        let mut best = self.sequence(slots);
        while best.slots.len() < self.allocator.strategy.most_slots {
            match self.with_another_slot(&best.slots) {
                Some(longer) if longer.par10 < best.par10 - self.allocator.least_gain => best = longer,
                _ => break,
            }
        }
        if best.slots.len() > 2 {
            best = self.reconsider_each_slot(best);
        }
        self.reorder(best).slots
    }

    /// An early slot was chosen without knowing the later ones, so each is taken out and chosen again.
    fn reconsider_each_slot(&self, mut best: Sequence) -> Sequence {
        for slot in best.slots.clone() {
            let mut others = best.slots.clone();
            others.retain(|other| other.algorithm != slot.algorithm);
            let kept_time: f32 = others.iter().map(|other| other.time).sum();
            let freed = self.available - kept_time;
            if others.len() == best.slots.len() || freed > kept_time {
                continue;
            }
            let without = self.with_time_taken(&others, -freed);
            if let Some(again) = self.with_another_slot(&without).filter(|again| again.par10 < best.par10) {
                best = again;
            }
        }
        best
    }

    /// Swaps neighbouring slots while that helps.
    fn reorder(&self, mut best: Sequence) -> Sequence {
        for _ in 1..best.slots.len() {
            for position in 1..best.slots.len() {
                let mut slots = best.slots.clone();
                slots.swap(position - 1, position);
                let swapped = self.sequence(slots);
                if swapped.par10 < best.par10 {
                    best = swapped;
                }
            }
        }
        best
    }

    fn is_long(&self, slot: &Slot) -> bool {
        slot.time > LONG_SLOT * self.available
    }

    fn time_of_long_slots(&self, slots: &[Slot]) -> f32 {
        slots.iter().filter(|slot| self.is_long(slot)).map(|slot| slot.time).sum()
    }

    fn with_time_taken(&self, slots: &[Slot], taken: f32) -> Vec<Slot> {
        let kept = (1.0 - taken / self.time_of_long_slots(slots)).max(0.0);
        let shorten =
            |slot: &Slot| Slot { time: slot.time * if self.is_long(slot) { kept } else { 1.0 }, ..*slot };
        slots.iter().map(shorten).collect()
    }

    /// The best way to add one solver, if there is any.
    fn with_another_slot(&self, slots: &[Slot]) -> Option<Sequence> {
        let lengths = self.allocator.lengths.map(|share| share * self.available);
        let longest = MOST_TAKEN * self.time_of_long_slots(slots);
        let is_unused = |algorithm: &usize| {
            !self.elsewhere.contains(algorithm) && slots.iter().all(|slot| slot.algorithm != *algorithm)
        };
        let unused: Vec<usize> = self.allocator.algorithms().filter(is_unused).collect();
        let insertions = match self.spread() {
            Spread::Wide => self.insertions(Spread::Wide, slots, &unused, &lengths),
            Spread::Narrow => self.insertions(Spread::Narrow, slots, &unused, &lengths),
        };
        let mut lowest = f32::INFINITY;
        let mut best = None;
        for (&algorithm, insertion) in unused.iter().zip(&insertions) {
            for (position, par10s) in [(0, &insertion.first), (slots.len(), &insertion.last)] {
                for (&time, &par10) in lengths.iter().zip(par10s) {
                    if par10 < lowest && time <= longest && time > self.allocator.already_run[algorithm] {
                        lowest = par10;
                        best = Some((position, Slot { algorithm, time }));
                    }
                }
            }
        }
        let (position, slot) = best?;
        let mut slots = self.with_time_taken(slots, slot.time);
        slots.insert(position, slot);
        Some(Sequence { slots, par10: lowest })
    }

    /// Inlined, so that the spread is a constant in the loops.
    #[inline(always)]
    fn insertions(
        &self,
        spread: Spread,
        slots: &[Slot],
        algorithms: &[usize],
        lengths: &[f32; LENGTHS],
    ) -> Vec<Insertion> {
        let shortened = lengths.map(|length| self.with_time_taken(slots, length));
        let times_of = |slot: usize| std::array::from_fn(|length| shortened[length][slot].time);
        let times: Vec<[f32; LENGTHS]> = (0..slots.len()).map(times_of).collect();
        let mut insertions = vec![Insertion::default(); algorithms.len()];
        for neighbor in self.neighbors {
            let mut failure = [1.0; LENGTHS];
            let mut time = [0.0; LENGTHS];
            for (slot, limits) in slots.iter().zip(&times) {
                let runtime = neighbor.runtimes[slot.algorithm];
                for at in 0..LENGTHS {
                    let before = Attempt { failure: failure[at], time: time[at] };
                    let after = before.then(spread.run(runtime, limits[at]));
                    failure[at] = after.failure;
                    time[at] = after.time;
                }
            }
            for (insertion, &algorithm) in insertions.iter_mut().zip(algorithms) {
                let runtime = neighbor.runtimes[algorithm];
                for at in 0..LENGTHS {
                    let others = Attempt { failure: failure[at], time: time[at] };
                    let new = spread.run(runtime, lengths[at]);
                    insertion.first[at] += neighbor.weight * new.then(others).par10();
                    insertion.last[at] += neighbor.weight * others.then(new).par10();
                }
            }
        }
        insertions
    }
}
