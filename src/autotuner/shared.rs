//! What the request path and the learner share. Reports go one way through a queue, and policies the other.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU8, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::Thread;

use arc_swap::ArcSwap;
use crossbeam_queue::ArrayQueue;
use whichalgo_learn::bandit::Policy;

use super::job::Job;
use super::learning::Learner;
use super::recording::Recorder;
use super::request::{Feedback, Ticket};

/// How many reports can wait while the learner refits.
const QUEUE: usize = 8192;
/// An algorithm is suspect from this many more bad outcomes than good ones.
const SUSPECT: u8 = 6;
const MOST_STRIKES: u8 = 2 * SUSPECT;

pub(super) struct Report {
    pub ticket: Ticket,
    pub feedback: Feedback,
    /// How many requests it was sampled from.
    pub stands_for: u32,
}

pub(super) struct Shared {
    pub job: Job,
    /// Tells this autotuner from every other, in any process.
    pub session: u64,
    pub seed: u64,
    pub policy: ArcSwap<Policy>,
    pub requests: AtomicU64,
    pub failures: AtomicU64,
    /// Reports that found the queue full.
    pub overflow: AtomicU64,
    /// One report in so many is kept. A power of two.
    pub stride: AtomicU32,
    /// The learner is woken by the report that brings this to 0.
    pub countdown: AtomicI64,
    pub queue: ArrayQueue<Report>,
    pub learning_thread: OnceLock<Thread>,
    pub is_closing: AtomicBool,
    pub recorder: Recorder,
    /// By algorithm. They let the request path drop a favourite at once, without waiting for a refit.
    strikes: Box<[AtomicU8]>,
    learner: Mutex<Learner>,
}

impl Shared {
    pub fn new(job: Job, session: u64, seed: u64, learner: Learner, recorder: Recorder) -> Self {
        Self {
            session,
            seed,
            policy: ArcSwap::new(Arc::clone(learner.policy())),
            requests: AtomicU64::new(0),
            failures: AtomicU64::new(0),
            overflow: AtomicU64::new(0),
            stride: AtomicU32::new(1),
            countdown: AtomicI64::new(1),
            queue: ArrayQueue::new(QUEUE),
            learning_thread: OnceLock::new(),
            is_closing: AtomicBool::new(false),
            recorder,
            strikes: job.settings.candidates.iter().map(|_| AtomicU8::new(0)).collect(),
            learner: Mutex::new(learner),
            job,
        }
    }

    pub fn learner(&self) -> MutexGuard<'_, Learner> {
        self.learner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn is_suspect(&self, algorithm: usize) -> bool {
        self.strikes[algorithm].load(Relaxed) >= SUSPECT
    }

    pub fn has_suspect(&self) -> bool {
        (0..self.strikes.len()).any(|algorithm| self.is_suspect(algorithm))
    }

    pub fn publish(&self, policy: Arc<Policy>) {
        self.policy.store(policy);
        self.strikes.iter().for_each(|strikes| strikes.store(0, Relaxed));
    }

    #[inline]
    pub fn accept(&self, ticket: &Ticket, feedback: Feedback) {
        self.keep_score(ticket, feedback);
        let stands_for = self.stride.load(Relaxed);
        if ticket.lot & (stands_for - 1) == 0 {
            // A ticket is not `Clone`, so that no caller can report it twice.
            self.hand_over(Report { ticket: Ticket { ..*ticket }, feedback, stands_for });
        }
    }

    #[inline]
    fn hand_over(&self, report: Report) {
        if !self.job.settings.background {
            return self.learner().learn_now(self, report);
        }
        if self.queue.push(report).is_err() {
            self.overflow.fetch_add(1, Relaxed);
        } else if self.countdown.fetch_sub(1, Relaxed) == 1 {
            self.wake_learner();
        }
    }

    /// Threads may lose each other's updates, which only delays a verdict. A good outcome mostly writes nothing.
    #[inline]
    fn keep_score(&self, ticket: &Ticket, feedback: Feedback) {
        let timed = ticket.decision.forecast.zip(feedback.runtime).filter(|_| self.job.is_timed());
        let is_slow = timed.is_some_and(|(forecast, seconds)| forecast.is_far_exceeded_by(seconds));
        let strikes = &self.strikes[ticket.decision.algorithm];
        let before = strikes.load(Relaxed);
        if feedback.failed {
            self.failures.fetch_add(1, Relaxed);
        }
        if feedback.failed || is_slow {
            strikes.store((before + 1).min(MOST_STRIKES), Relaxed);
            if before + 1 == SUSPECT {
                self.stride.store(1, Relaxed);
                self.wake_learner();
            }
        } else if before > 0 {
            strikes.store(before - 1, Relaxed);
        }
    }

    pub fn wake_learner(&self) {
        if let Some(thread) = self.learning_thread.get() {
            thread.unpark();
        }
    }
}
