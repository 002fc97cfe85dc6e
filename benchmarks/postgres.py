"""Labelling, ingest and search on a PostgreSQL server that this starts. There are no targets.

uv run --all-extras --group test python benchmarks/postgres.py [--traces 10000]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import labelling
import trace_store
from peers import ROOT
from servers import Server

sys.path.append(str(ROOT))

from tests.support.postgres import Postgres


def run(root: Path, postgres: Postgres, traces: int) -> None:
    def empty_database() -> str:
        return f"\ndatabase_url: {postgres.new_database()}\n"

    folder = labelling.project(root / "labelling", traces)
    with (folder / "config.yaml").open("a") as config:
        config.write(empty_database())
    with Server.start(folder) as server:
        labelling.settle(server, folder)
        cycles = labelling.team(server, labelling.our_annotator)
        print(f"Labelling: {labelling.run_load(server, cycles, labelling.lasting(15))}")
    rate = trace_store.our_ingest(root, trace_store.requests(root, 1000), empty_database())
    print(f"Ingest: {rate:,.0f} spans/s")
    lists, text_ms, _ = trace_store.search_times(root, traces, 20, empty_database())
    slowest = max(lists, key=lists.__getitem__)
    print(f"The slowest filtered list, {slowest}: {lists[slowest]:.1f} ms")
    print(f"Text search, p95: {text_ms:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=10_000)
    traces = parser.parse_args().traces
    postgres = Postgres(fsync=True)
    try:
        with tempfile.TemporaryDirectory() as name:
            run(Path(name), postgres, traces)
    finally:
        postgres.remove()


if __name__ == "__main__":
    main()
