import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from potato.cli.console import counted, print_json, printable, say
from potato.cli.reviewing import add_agent_arguments, add_trace_id, chosen_traces
from potato.cli.sources import Sources, add_source_arguments, is_config
from potato.errors import InputError, PotatoError
from potato.files import atomic_write
from potato.grading import cases
from potato.grading.junit import junit_xml
from potato.grading.outcome import grade_outcome
from potato.grading.results import Finding
from potato.grading.reviewer import Reviewer
from potato.privacy.redactor import Redactor
from potato.services.bench import cases_folder, replayer_for, reviewer_for
from potato.trace import Trace

if TYPE_CHECKING:
    from potato.config import LoadedConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    add = actions.add_parser("add", help="save traces as cases")
    add_source_arguments(add, lends="graders, policies and cases_directory")
    add_trace_id(add, "every trace that failed or has a finding")
    add.add_argument("--dir", type=Path, help="default: the config's cases_directory, or cases/")
    listing = actions.add_parser("list", help="show the cases, with their origins")
    running = actions.add_parser("run", help="replay the cases; exit 1 unless all pass")
    add_agent_arguments(running)
    running.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    for action, lent in ((listing, "cases_directory"), (running, "cases, agents and graders")):
        action.add_argument(
            "place",
            nargs="?",
            type=Path,
            metavar="CASES",
            help="a folder, a case or a config.yaml; default: cases_directory, or cases/",
        )
        action.add_argument(
            "--config", type=Path, metavar="FILE", help=f"use this project's {lent}"
        )
    for action in (add, listing, running):
        action.add_argument("--json", action="store_true", help="print one JSON object a case")


def run(args: argparse.Namespace) -> int:
    return {"add": _add, "list": _list, "run": _run}[args.action](args)


def _add(args: argparse.Namespace) -> int:
    added = present = 0
    with Sources.of(args) as sources, reviewer_for(sources.config) as reviewer:
        folder = args.dir or cases_folder(sources.config)
        for found in chosen_traces(sources, args.trace_id):
            trace, findings = _diagnosed(sources, reviewer, found)
            is_failure = grade_outcome(trace).passed is False or any(
                one.status != "rejected" for one in findings
            )
            if not args.trace_id and (not is_failure or "replay_of" in (trace.metadata or {})):
                continue
            # A case is made to be committed, so even one from plain files holds no secret.
            case = cases.make_case(Redactor.secrets_only().trace(trace), findings)
            path, is_new = cases.save_case(case, folder)
            added, present = added + is_new, present + (not is_new)
            if args.json:
                print_json(
                    {"case_id": case.id, "origin": trace.id, "path": str(path), "added": is_new}
                )
            else:
                print(printable(str(path)))
    say(f"Added {counted(added, 'case')}; {present:,} there already.")
    return sources.exit_status


def _diagnosed(sources: Sources, reviewer: Reviewer, trace: Trace) -> tuple[Trace, list[Finding]]:
    if sources.project is None:
        checked, _ = reviewer.check(trace)
        return checked, reviewer.diagnose(checked).findings
    from potato.services import access, findings

    review = findings.open_trace(sources.project, access.OPERATOR, trace.id).review
    return review.applied_to(trace), review.diagnosis.findings


def _list(args: argparse.Namespace) -> int:
    status = 0
    paths = cases.case_files(_located(args)[1])
    for path in paths:
        try:
            case = cases.read_case(path)
        except InputError as error:
            say(f"error: {error}")
            status = 1
            continue
        if args.json:
            print_json(
                {
                    "case_id": case.id,
                    "task_id": case.task_id,
                    "origin": case.origin.trace_id,
                    "must_not": case.must_not,
                    "path": str(path),
                }
            )
        else:
            print(printable(f"{case.id}  from {case.origin.trace_id}  {', '.join(case.must_not)}"))
    say(f"{counted(len(paths), 'case')}.")
    return status


def _run(args: argparse.Namespace) -> int:
    config, place = _located(args)
    if not (paths := cases.case_files(place)):
        raise PotatoError(f"{place}: holds no cases. Add one with `potato cases add`.")
    results = []
    with (
        replayer_for(config, args.agent, args.timeout) as replayer,
        reviewer_for(config) as reviewer,
    ):
        for path in paths:
            results.append(result := cases.run_case_file(path, replayer, reviewer, args.tools))
            if args.json:
                print_json(result)
            else:
                print(
                    printable(
                        f"{'pass' if result.passed else 'FAIL'}  {result.case_id}: {result.reason}"
                    )
                )
    if args.junit:
        with atomic_write(args.junit) as file:
            file.write(junit_xml(results))
    passed = sum(result.passed for result in results)
    say(f"{passed:,} of {counted(len(results), 'case')} passed.")
    return 0 if passed == len(results) else 1


def _located(args: argparse.Namespace) -> tuple["LoadedConfig | None", Path]:
    names_config = args.place is not None and is_config(args.place)
    config = Sources([], config=args.place if names_config else args.config).config
    if args.place is None or names_config:
        return config, cases_folder(config)
    if not args.place.exists():
        raise PotatoError(f"{args.place}: no such file or folder.")
    return config, args.place
