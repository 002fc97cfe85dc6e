import argparse
from pathlib import Path

from potato.cli.console import counted, say, show_log
from potato.services.backup import migrate
from potato.services.project import Project


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="a config.yaml")
    parser.add_argument("--to", required=True, metavar="URL", help="an empty database")


def run(args: argparse.Namespace) -> int:
    show_log()
    with Project.open(args.config, existing=True) as project:
        counts = migrate(project, args.to)
    say(f"Copied {summary(counts)}.")
    say("To use the copy, set `database_url` to it. Saves made from now on are not in it.")
    return 0


def summary(counts: dict[str, int]) -> str:
    # `annotations` also has a row for each item that was only opened.
    tables = {"item": "items", "save": "annotation_history", "user": "users"}
    named = [counted(counts[table], noun) for noun, table in tables.items()]
    return f"{', '.join(named)}; all {sum(counts.values()):,} rows were read back and match"
