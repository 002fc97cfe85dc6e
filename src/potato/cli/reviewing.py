"""What the commands that grade, diagnose, replay and compare have in common."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import get_args

from potato.agents.plan import ToolMode
from potato.cli.sources import Sources
from potato.cluster import Part, Result, connect
from potato.errors import NotFoundError
from potato.grading.rates import Score, score
from potato.grading.reviewer import Reviewer, run_batch
from potato.services.bench import reviewer_for
from potato.trace import Trace


def add_trace_id(parser: argparse.ArgumentParser, default: str = "every trace") -> None:
    parser.add_argument(
        "--trace-id", action="append", metavar="ID", help=f"may be repeated; default: {default}"
    )


def add_agent_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agent", required=True, help="MODULE:FUNCTION, a URL, or a name under `agents`"
    )
    parser.add_argument(
        "--tools",
        choices=get_args(ToolMode),
        default="recorded",
        help="real tools answer no call (the default), unrecorded calls, or every call",
    )
    parser.add_argument(
        "--timeout",
        type=not_negative,
        metavar="SECONDS",
        help="for one run; default: the agent's own, or 60",
    )


def not_negative(text: str) -> float:
    number = float(text)
    if not 0 <= number < 1e15:
        raise argparse.ArgumentTypeError(f"expected a number from 0 up, not {text}")
    return number


def chosen_traces(sources: Sources, trace_ids: Sequence[str] | None) -> Iterator[Trace]:
    """The traces with these ids, or all."""
    missing = set(trace_ids or ())
    traces = (trace for trace in sources.traces() if not trace_ids or trace.id in trace_ids)
    for trace in traces:
        missing.discard(trace.id)
        yield trace
    if missing:
        raise NotFoundError(f"{sources.paths[0]}: there is no trace `{min(missing)}`.")


def each_result(
    work: Callable[[Reviewer, Part], Result],
    reviewer: Reviewer,
    parts: Iterable[Part],
    scheduler: str | None,
) -> Iterator[Result]:
    """`work` on each part, in order: here, or on the cluster at `scheduler`."""
    with connect(scheduler) as cluster:
        if cluster is None:
            yield from (work(reviewer, part) for part in parts)
        else:
            yield from cluster.map_batches(partial(run_batch, work, reviewer), parts)


def scores_of(sources: Sources) -> list[Score]:
    """A project's stored outcomes; or, for files, what they record and what the checkers find."""
    if project := sources.project:
        from potato.services import access, versions

        return versions.scores(project, access.OPERATOR)
    with reviewer_for(sources.config) as reviewer:
        return [score(*reviewer.check(trace), weight=_weight(trace)) for trace in sources.traces()]


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"


def _weight(trace: Trace) -> float:
    weight = (trace.metadata or {}).get("sampling_weight")
    return weight if isinstance(weight, int | float) and weight > 0 else 1
