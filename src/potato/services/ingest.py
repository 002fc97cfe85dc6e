"""Adding whole traces to the store, through the project's sampling and redaction."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from sqlalchemy import Connection

from potato.errors import InputError
from potato.services import intake
from potato.services.arrange import rearrange
from potato.services.batches import Pace, batches
from potato.services.project import Project
from potato.store import arrivals, items, queue
from potato.store.item_rows import Arrival, ItemRow, to_item, to_row
from potato.trace import Item, Trace

if TYPE_CHECKING:
    from potato.privacy.redactor import Redactor


@dataclass(frozen=True)
class Rejection:
    place: str
    reason: str


@dataclass
class Ingested:
    added: int = 0
    updated: int = 0
    """Traces whose id was stored already, with other content. Labels follow their steps."""
    duplicates: int = 0
    sampled_out: int = 0
    rejected: int = 0
    problems: list[Rejection] = field(default_factory=list)
    """Why each rejected record was."""

    def reject(self, place: str, reason: str, count: int = 1) -> None:
        self.rejected += count
        self.problems.append(Rejection(place, reason))


def add_traces(
    project: Project,
    traces: Iterable[tuple[Trace, Path | None]],
    redactor: "Redactor | None",
    result: Ingested,
    *,
    sampled: bool = True,
    enqueue: bool = False,
) -> Ingested:
    """Store traces, each given with the folder of its screenshots. They are on disk on return."""
    prepared = _prepare(project, traces, redactor, result, sampled)
    for batch in batches(prepared, lambda one: len(one.data or b""), Pace(project)):
        rows = [one for one in batch if isinstance(one, ItemRow)]
        with project.database.write() as db:
            arrivals.lock(db, [row.id for row in rows])
            arrivals.put(db, [one for one in batch if isinstance(one, Arrival)])
            changed, every = _store(db, rows, result)
            if enqueue:
                queue.append(db, every, project.options.item_quota, handpicked=False)
        project.traces_stored(changed)
        project.loading.advance(len(rows))
    if enqueue:
        with project.database.write() as db:
            rearrange(db, project.options)
    return result


def _prepare(
    project: Project,
    traces: Iterable[tuple[Trace, Path | None]],
    redactor: "Redactor | None",
    result: Ingested,
    sampled: bool,
) -> Iterator[ItemRow | Arrival]:
    for number, (trace, folder) in enumerate(traces, 1):
        item = Item(trace.id, trace=trace)
        decision = project.gate.sample(item, applies=sampled)
        try:
            if decision.keep:
                yield project.gate.prepare(item, decision, redactor, folder)
            else:
                result.sampled_out += 1
                yield intake.dropped(trace, redactor)
        except InputError as error:
            result.reject(f"trace {number}", str(error))


def _store(db: Connection, rows: list[ItemRow], result: Ingested) -> tuple[list[int], list[int]]:
    """Returns the items that changed, and all the items of the batch."""
    stored = items.summaries(db, [row.id for row in rows])
    if len({row.id for row in rows}) < len(rows):
        singly = [_store(db, [row], result) for row in rows]
        return [pk for pks, _ in singly for pk in pks], [pk for _, pks in singly for pk in pks]
    changed, every, new = [], [], []
    for row in rows:
        if (old := stored.get(row.id)) is None:
            new.append(row)
        elif _is_another_run(row, old.agent_version, old.task_id):
            more_changed, more = _store(db, [_renamed(row)], result)
            changed += more_changed
            every += more
        elif old.retired or (old.revision != row.revision and not _same_trace(db, old.pk, row)):
            items.revise(db, old.pk, row)
            result.updated += 1
            changed.append(old.pk)
            every.append(old.pk)
        else:
            result.duplicates += 1
            every.append(old.pk)
    added = items.add(db, new)
    result.added += len(added)
    return changed + added, every + added


def _is_another_run(row: ItemRow, version: str | None, task_id: str | None) -> bool:
    """Logs often number their runs from 1, so one id can name runs that have nothing in common."""
    return (row.summary["agent_version"], row.summary["task_id"]) != (version, task_id)


def _renamed(row: ItemRow) -> ItemRow:
    item = to_item(row.data)
    assert item.trace is not None
    run = f"{item.trace.agent_version}\n{item.trace.task_id}"
    new_id = f"{item.id[:400]}~{hashlib.sha256(run.encode()).hexdigest()[:8]}"
    flags = tuple(value for kind, value in row.tags if kind == "flag")
    renamed = Item(new_id, trace=replace(item.trace, id=new_id))
    return to_row(renamed, row.summary["title"], weight=row.summary["weight"], flags=flags)


def _same_trace(db: Connection, pk: int, row: ItemRow) -> bool:
    """An item from a data file has keys of its own beside a trace that may be this very one."""
    stored = items.get_by_pk(db, pk)
    return stored is not None and stored.item.trace == to_item(row.data).trace
