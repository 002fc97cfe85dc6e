"""The options of every command that reads logs."""

import argparse
from pathlib import Path


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-f",
        "--input-format",
        metavar="FORMAT",
        help="one of `potato convert --list-formats`; default: detected",
    )
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="load a converter of your own; may be repeated",
    )
