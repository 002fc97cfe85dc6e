"""Checks, grades and diagnoses traces by one config."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Self, TypeVar

from potato.agents.runner import Function, RunFailure
from potato.grading.checkers import Checkers
from potato.grading.consult import Consultant
from potato.grading.diagnosis import diagnose
from potato.grading.graders import efficiency, judge, python, safety, trajectory
from potato.grading.options import AnyGrader, GradingKeys, grader_name
from potato.grading.outcome import grade_outcome
from potato.grading.results import Diagnosis, Grade, Grades
from potato.grading.spans import grade_spans
from potato.privacy.redactor import Redactor
from potato.trace import Trace

Part = TypeVar("Part")
Result = TypeVar("Result")

SLOW_GRADERS = ("python", "judge")


@dataclass(frozen=True)
class Review:
    """All that is said about one trace."""

    trace: Trace
    """With the outcome that the checkers found."""
    grades: Grades
    diagnosis: Diagnosis


class Reviewer:
    """Holds the processes and models that a config needs. Close it, or use it in a `with` block."""

    def __init__(
        self,
        options: GradingKeys | None = None,
        folder: Path | None = None,
        cache: Path | None = None,
        redactor: Redactor | None = None,
    ) -> None:
        self.options = options or GradingKeys()
        self._folder = folder or Path.cwd()
        self._cache = cache
        self._redactor = redactor
        self._checkers = Checkers(self.options.checkers, self._folder, redactor)
        self._functions: list[Function] = []
        self._graders: dict[str, Callable[[Trace], Grade]] = {}

    def check(self, trace: Trace) -> tuple[Trace, Grade]:
        """The trace with its checked outcome, and the `outcome` grade."""
        try:
            checked = self._checkers.checked(trace)
        except RunFailure as failure:
            return trace, Grade.error(f"A checker failed: {failure}.")
        return checked, grade_outcome(checked)

    def grade(
        self, trace: Trace, outcome: Grade | None = None, kept: Mapping[str, Grade] | None = None
    ) -> Grades:
        """Run every grader. `outcome` is the grade from an earlier `check` of this trace.

        With `kept`, no judge or Python grader runs: each one's grade is taken from there.
        """
        if outcome is None:
            trace, outcome = self.check(trace)
        grades, result_is_judged = {"outcome": outcome}, False
        for at, options in enumerate(self.options.graders):
            if not fnmatchcase(trace.task_id or "", options.tasks):
                continue
            name = grader_name(options)
            result_is_judged |= judges_the_result(options)
            if kept is not None and options.type in SLOW_GRADERS:
                grades[name] = kept.get(name) or Grade.unchecked("It has not run yet.")
                continue
            if name not in self._graders:
                self._graders[name] = self._bound(options, f"graders[{at}]")
            grade = self._graders[name]
            grades[name] = (
                grade_spans(trace, options.spans, grade) if options.spans else grade(trace)
            )
        counted = [
            one
            for one in grades.values()
            if one is not outcome or one.status != "unchecked" or not result_is_judged
        ]
        verdicts = {one.passed for one in counted}
        return Grades(
            trace.id, False if False in verdicts else None if None in verdicts else True, grades
        )

    def diagnose(self, trace: Trace) -> Diagnosis:
        """Findings and the suspect, from the outcome that the trace already has."""
        return diagnose(trace, self._suspect_model)

    def review(self, trace: Trace) -> Review:
        """Check, grade and diagnose."""
        checked, outcome = self.check(trace)
        return Review(checked, self.grade(checked, outcome), self.diagnose(checked))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """A copy in another process starts its own workers and connections."""
        keys = {name: getattr(self.options, name) for name in GradingKeys.model_fields}
        options = GradingKeys.model_construct(**keys)
        return type(self), (options, self._folder, self._cache, self._redactor)

    def close(self) -> None:
        self._checkers.close()
        for function in self._functions:
            function.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @cached_property
    def _suspect_model(self) -> Consultant | None:
        model = self.options.suspect_model
        return Consultant(model, "suspect_model", self._cache) if model else None

    def _bound(self, options: AnyGrader, place: str) -> Callable[[Trace], Grade]:
        match options.type:
            case "efficiency":
                return partial(efficiency.grade, options)
            case "trajectory":
                return partial(trajectory.grade, options)
            case "safety":
                return partial(safety.grade, options)
            case "python":
                self._functions.append(Function(options.function, self._folder, options.timeout))
                return partial(python.grade, self._functions[-1])
            case "judge":
                return partial(
                    judge.grade,
                    options.rubric,
                    Consultant(options.model, f"{place}.model", self._cache),
                )


def judges_the_result(options: AnyGrader) -> bool:
    """Whether a grader's pass says that the work was right, and not merely cheap or harmless."""
    if options.type == "trajectory":
        return options.calls is not None or not options.forbidden
    return options.type in ("python", "judge")


def run_batch(
    work: Callable[[Reviewer, Part], Result], reviewer: Reviewer, parts: Iterable[Part]
) -> list[Result]:
    """`work` on each part, by a copy that is then closed, so that batches can run at once."""
    with copy(reviewer) as own:
        return [work(own, part) for part in parts]


def review_batch(
    traces: Iterable[Trace],
    options: GradingKeys | None = None,
    folder: Path | None = None,
    cache: Path | None = None,
) -> list[Review]:
    """Review some traces. It pickles, as do its arguments and results, so a pool can map it."""
    return run_batch(Reviewer.review, Reviewer(options, folder, cache), traces)
