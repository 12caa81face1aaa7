//! Maps over rayon's threads, in order.
//!
//! Each `par_iter` chain compiles its own copy of rayon's splitting and joining, about 20 kB. These maps
//! share one copy, which keeps an application small, at the cost of one uncontended lock per item.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::error::Result;

/// Parallel maps for any iterator. A thread takes at least `grain` items at a time.
pub trait Parallel: Iterator<Item: Send> + Sized {
    /// The result of `work` for each item.
    fn par_map<T: Send>(self, grain: usize, work: impl Fn(Self::Item) -> T + Sync) -> Vec<T> {
        let slots: Vec<_> = self.map(|item| Mutex::new(Slot::Waiting(item))).collect();
        for_each_index(slots.len(), grain, &|index| {
            let mut slot = slots[index].lock().expect("each slot is locked once");
            if let Slot::Waiting(item) = std::mem::replace(&mut *slot, Slot::Running) {
                *slot = Slot::Done(work(item));
            }
        });
        let result = |slot: Mutex<_>| match slot.into_inner() {
            Ok(Slot::Done(result)) => result,
            _ => unreachable!("rayon passes on a panic, and otherwise runs every index"),
        };
        slots.into_iter().map(result).collect()
    }

    /// The result of `work` for each item, or an error. No item starts once one has failed.
    fn try_par_map<T: Send>(
        self,
        grain: usize,
        work: impl Fn(Self::Item) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let failed = AtomicBool::new(false);
        let attempt = |item| {
            let result = (!failed.load(Ordering::Relaxed)).then(|| work(item))?;
            Some(result.inspect_err(|_| failed.store(true, Ordering::Relaxed)))
        };
        self.par_map(grain, attempt).into_iter().flatten().collect()
    }
}

impl<I: Iterator<Item: Send>> Parallel for I {}

enum Slot<Item, T> {
    Waiting(Item),
    Running,
    Done(T),
}

fn for_each_index(count: usize, grain: usize, work: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_min_len(grain).for_each(work);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn results_keep_the_order_of_their_items() {
        let squares: Vec<usize> = (0..1000).map(|number| number * number).collect();
        assert_eq!((0..1000).par_map(1, |number| number * number), squares);
    }

    #[test]
    fn one_failure_fails_the_whole_map() {
        let work = |number| if number == 700 { Err(Error::input("no")) } else { Ok(number) };
        assert!((0..1000).try_par_map(1, work).is_err());
        assert_eq!((0..700).try_par_map(1, work).unwrap().len(), 700);
    }
}
