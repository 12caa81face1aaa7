"""The Auto estimators without their planner, to show what the store adds."""

from typing import Any

from whichalgo._auto.planner import installed_candidates
from whichalgo._auto.search import Candidate
from whichalgo._auto.trials import Trial


class FixedOrder:
    """The order that `next` gives when it knows nothing of the table: the same for every table of a task."""

    def __init__(self, store: Any, task: str, metric: str) -> None:
        self.learners = installed_candidates(task)
        plan = store.next(task=task, metric=metric, algorithms=list(self.learners), n=len(self.learners))
        self.order: list[str] = plan["algorithm"]

    def choose(self, trials: list[Trial], seconds: float | None) -> Candidate | None:
        untried = self.order[len(trials) :]
        return Candidate(untried[0], self.learners[untried[0]]) if untried else None


def with_fixed_order(kind: Any) -> Any:
    def planner(self: Any, start: Any, search: Any, store: Any) -> FixedOrder:
        return FixedOrder(store, start.problem.task, search.metric.name)

    return type(kind.__name__, (kind,), {"_planner": planner})
