import argparse
from pathlib import Path

from potato.cli.console import counted, print_json, printable
from potato.cli.formats import add_format_arguments
from potato.cli.report import described
from potato.cli.reviewing import scores_of
from potato.cli.sources import Sources
from potato.errors import PotatoError
from potato.grading.comparison import Comparison, compare
from potato.grading.rates import Score

_TASKS_SHOWN = 20
_VERDICTS = {
    "better": "The candidate is better",
    "worse": "The candidate is worse",
    "no_clear_difference": "No clear difference",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "baseline",
        metavar="BASELINE",
        help="a trace file, folder or config; with --config, also a version",
    )
    parser.add_argument("candidate", metavar="CANDIDATE", help="the same, for the other side")
    add_format_arguments(parser)
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="the project that holds the versions; for files, use its outcome checkers",
    )
    parser.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit 1 if any task regressed, or none is paired",
    )
    parser.add_argument(
        "--fail-if-worse",
        action="store_true",
        help="exit 1 only for a significant drop, or no pairs",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    (baseline, candidate), status = _sides(args)
    if status and not (baseline and candidate):
        return status
    result = compare(baseline, candidate)
    if args.json:
        print_json(result)
    else:
        print(printable(_described(result, args.baseline, args.candidate)))
    regressed = args.fail_on_regression and (result.regressed or not result.pairs)
    is_worse = args.fail_if_worse and result.verdict in ("worse", "no_pairs")
    return 1 if regressed or is_worse else status


def _sides(args: argparse.Namespace) -> tuple[list[list[Score]], int]:
    names = (args.baseline, args.candidate)
    if args.config and not all(Path(name).exists() for name in names):
        from potato.services.versions import of_version

        with Sources([str(args.config)]) as project:
            every = scores_of(project)
        return [of_version(every, name) for name in names], 0
    sides, status = [], 0
    for name in names:
        if not Path(name).exists():
            raise PotatoError(f"{name}: no such file or folder. To compare versions, add --config.")
        with Sources([name], args.input_format, args.config) as sources:
            sides.append(scores_of(sources))
        status |= sources.exit_status
    return sides, status


def _described(result: Comparison, baseline: str, candidate: str) -> str:
    parts = [described(baseline, result.baseline), described(candidate, result.candidate), ""]
    for label, tasks in (
        ("Fixed", result.fixed),
        ("Regressed", result.regressed),
        ("Only in the baseline", result.only_baseline),
        ("Only in the candidate", result.only_candidate),
        ("Unchecked on one side", result.unchecked),
    ):
        if tasks:
            more = ["…"] if len(tasks) > _TASKS_SHOWN else []
            parts += [
                f"{label} ({len(tasks):,}):",
                *(f"  {task}" for task in tasks[:_TASKS_SHOWN] + more),
            ]
    if result.interval is None or result.difference is None:
        return "\n".join([*parts, "No task was checked on both sides, so nothing can be compared."])
    low, high = (f"{bound * 100:+.1f}" for bound in result.interval)
    change = f"{result.difference * 100:+.1f} points over {counted(result.pairs, 'paired task')}"
    return "\n".join(
        [
            *parts,
            f"{_VERDICTS[result.verdict]}: {change}",
            f"95% interval {low} to {high}, exact p = {result.p_value:.2g}",
        ]
    )
