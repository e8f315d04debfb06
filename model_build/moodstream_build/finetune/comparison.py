"""Compares two bundles' results on the same examples. `finetune` and `build` print the comparison."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from moodstream_build.evaluation.results import Result

# One metric for each output head, under its name in `evaluate_custom`'s results. Higher is better.
PRIMARY_TASKS = ("Sentiment macro-F1", "V-reg", "EI-reg", "E-c")

_MIN_TASK_WIDTH = 28


@dataclass(frozen=True)
class Comparison:
    values: dict[str, tuple[float, float]]
    """By task: before and after."""

    @property
    def mean_change(self) -> float:
        """Over those of `PRIMARY_TASKS` that were evaluated; 0 if none was."""
        changes = [after - before for task, (before, after) in self.values.items() if task in PRIMARY_TASKS]
        return fmean(changes or [0])

    def format_table(self, title: str) -> str:
        width = max(_MIN_TASK_WIDTH, *map(len, [title, *self.values]))
        rows = (
            f"{task:{width}}  {before:6.3f}  {after:6.3f}  {after - before:+6.3f}"
            for task, (before, after) in self.values.items()
        )
        return "\n".join([f"{title:{width}}  before   after  change", *rows])


def compare_results(before: Iterable[Result], after: Iterable[Result]) -> Comparison:
    """Pairs the tasks that both have."""
    before_values = {result.task: result.value for result in before}
    return Comparison(
        {result.task: (before_values[result.task], result.value) for result in after if result.task in before_values}
    )
