"""Traces that arrive as spans: late, twice, and in any order.

Every span received is kept, redacted, beside its trace, which is built again from all of them
whenever more arrive. A trace that sampling has not chosen waits in the same place for a span
that shows a failure.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from potato.services.batches import batches
from potato.services.ingest import Ingested
from potato.services.project import Project
from potato.services.span_assembly import Assembled, Piece, Received, assemble
from potato.store import arrivals, index_purge, items
from potato.store.encoding import timestamp

# With fewer, passing them to another process takes as long as the work.
_SPANS_WORTH_SHARING = 100


def add_spans(project: Project, by_trace: Mapping[str, Received], result: Ingested) -> None:
    """Store each trace id's spans. When this returns they are on disk, and can be searched."""
    recent = project.recent_values
    work = partial(assemble, project.gate, project.network_redactor)
    is_bulk = sum(map(len, by_trace.values())) >= _SPANS_WORTH_SHARING
    for ids in batches(by_trace, lambda trace_id: len(by_trace[trace_id]) * 1000):
        # The slow work is done before the transaction, and again inside it only after a race.
        with project.database.read() as db:
            stored = arrivals.get(db, ids)
        pieces = [Piece(one, by_trace[one], stored.get(one), recent.of(one)) for one in ids]
        made = project.crew.share(work, pieces) if is_bulk else work(pieces)
        with project.database.write() as db:
            arrivals.lock(db, ids)
            stored = arrivals.get(db, ids)
            for at, piece in enumerate(pieces):
                if (now := stored.get(piece.trace_id)) != piece.before:
                    again = replace(piece, before=now, revealed=recent.of(piece.trace_id))
                    [made[at]] = work([again])
                recent.add(piece.trace_id, made[at].revealed)
            changed = _store(db, pieces, made, result)
        project.traces_stored(changed)


def drop_expired(project: Project) -> None:
    """Discard the traces that have waited out the sampling window with no failure."""
    window = timedelta(seconds=project.options.sampling.window_seconds)
    before = timestamp(datetime.now(UTC) - window)
    with project.database.read() as db:
        due = arrivals.any_waiting(db, before)
    if due:
        with project.database.write() as db:
            arrivals.drop_waiting(db, before)


def _store(
    db: Connection, pieces: list[Piece], made: list[Assembled], result: Ingested
) -> list[int]:
    stored = items.summaries(db, [piece.trace_id for piece in pieces])
    new, changed = [], []
    for piece, one in zip(pieces, made, strict=True):
        old = stored.get(piece.trace_id)
        if one.problem:
            result.reject(f"trace {piece.trace_id}", one.problem, one.rejected)
        if one.rejected == len(piece.spans):
            continue
        if one.after is None or (one.row and old and old.revision == one.row.revision):
            result.duplicates += 1
        elif one.row is None:
            result.sampled_out += 1
            # A later span can lower the rate, as when it says that consent was refused.
            if old and not items.is_wanted(db, old.pk):
                items.remove(db, old.pk)
        elif old:
            items.revise(db, old.pk, one.row)
            if one.rewrote_earlier:
                index_purge.request(db)
            changed.append(old.pk)
            result.updated += 1
        else:
            new.append(one.row)
    arrivals.put(db, [one.after for one in made if one.after])
    result.added += len(new)
    return changed + items.add(db, new)
