//! What a run's status says.

use super::Words;

/// The words that any program uses for a run that ended well.
const COMPLETED: &str = "ok success succeeded successful finished complete completed done solved";

/// Answers of solvers, and particular tools' words for a run that ended well.
const ANSWERED: &str = "\
    sat unsat satisfiable unsatisfiable s_satisfiable s_unsatisfiable sat_verified unsat_verified satisfied \
    optimal opt optimum optimum_found optimal_solution optimal_solution_found integer_optimal all_solutions \
    locally_solved locally_optimal optimal_inaccurate almost_optimal solved_inaccurate solve_succeeded \
    solved_to_acceptable_level feasible infeasible unbounded infeasible_or_unbounded inf_or_unbd \
    primal_infeasible dual_infeasible unsolvable theorem counter_satisfiable contradictory_axioms proved \
    proven verified safe unsafe holds violated converged convergence terminated normal normal_completion \
    pass passed correct valid accepted good yes true y status_ok run_ok exit_success";

const UNFINISHED: &str = "running waiting scheduled pending queued staged candidate in_progress paused new";

/// Short forms, which mean a failure only as the whole status.
const FAILED: &str = "\
    to t_o tl t_l tle mo m_o ml mle oot dnf dnc err ko nok no false n wa rte bad other lost memory mem time \
    indet indeterminate unk suspended";

/// These mean a failure anywhere in a status, as in `OUT OF MEMORY` and `ERROR (1)`.
const FAILURE_WORDS: &str = "\
    timeout timeouts timedout timelimit memout memlimit memorylimit oom out limit exceeded cutoff capped \
    crash crashed fail failed fails failure error errors errored exception fault segfault segv sigsegv \
    sigkill sigterm sigabrt signal assertion panic kill killed abort aborted abandoned cancel canceled \
    cancelled interrupt interrupted stopped preempted prune pruned diverged divergence unknown unsolved \
    unfinished incomplete unsuccessful unsupported inapplicable not wrong incorrect invalid broken skipped gave_up \
    gaveup max_iter max_iterations maxiter no_solution";

/// A cell that is no more than one of these tells of a failed run, in whatever column it stands.
const PLAIN_FAILURES: &str = "\
    timeout timedout timed_out time_out timelimit time_limit time_limit_exceeded out_of_time tle memout oom \
    out_of_memory memory_limit crash crashed fail failed failure error runtime_error exception segfault \
    segmentation_fault sigsegv killed aborted panic wrong wrong_answer incorrect mismatch dnf diverged";

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
    /// It has not ended yet.
    Unfinished,
}

impl Outcome {
    /// None for a word that is not known.
    pub fn of(status: &str) -> Option<Self> {
        // A verifier answers `false(unreach-call)`, with the property that fails to hold.
        if status.starts_with("false(") {
            return Some(Self::Succeeded);
        }
        // Python writes a member of an enum as `StatusType.SUCCESS`.
        let member = status.rsplit_once('.').map_or(status, |(_, member)| member);
        Self::of_words(&Words::of(status)).or_else(|| Self::of_words(&Words::of(member)))
    }

    fn of_words(words: &Words) -> Option<Self> {
        if words.is_in(COMPLETED) || words.is_in(ANSWERED) {
            Some(Self::Succeeded)
        } else if words.is_in(UNFINISHED) {
            Some(Self::Unfinished)
        } else if words.is_in(FAILED) || words.has_any(FAILURE_WORDS) {
            Some(Self::Failed)
        } else {
            None
        }
    }

    /// The yes or no in an answer such as `sat` or `false(unreach-call)`.
    pub fn decision(answer: &str) -> Option<bool> {
        let words = Words::of(answer.split('(').next().unwrap_or_default());
        let is_yes = words.is_in("sat satisfiable true safe");
        (is_yes || words.is_in("unsat unsatisfiable false unsafe")).then_some(is_yes)
    }

    /// Whether the word says that a solution was found, which may not be the best one.
    pub fn is_any_solution(status: &str) -> bool {
        Words::of(status).is_in("satisfied feasible locally_solved locally_optimal converged")
    }

    /// Whether the text says no more than that the run failed. `time_limit=600` and `squared error` do not.
    pub fn is_plain_failure(text: &str) -> bool {
        text.len() < 24 && Words::of(text).is_in(PLAIN_FAILURES)
    }

    /// Whether the word says no more than that the run ended well. Beside it, other words are failures.
    pub fn is_plain_success(status: &str) -> bool {
        Words::of(status).is_in(COMPLETED)
    }
}
