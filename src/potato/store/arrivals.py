"""Traces on their way in: the spans received so far, and what sampling has made of each."""

from collections.abc import Collection, Sequence

from msgspec.structs import asdict
from sqlalchemy import Connection, delete, exists, func, select, update

from potato.store.columns import upsert
from potato.store.item_rows import Arrival
from potato.store.schema import arrivals, items


def get(db: Connection, trace_ids: Collection[str]) -> dict[str, Arrival]:
    statement = select(arrivals).where(arrivals.c.trace_id.in_(trace_ids))
    return {row.trace_id: Arrival(*row) for row in db.execute(statement)}


def lock(db: Connection, trace_ids: Collection[str]) -> None:
    """Make other transactions on these traces wait. SQLite's single writer does so already."""
    if db.dialect.name != "sqlite":
        for trace_id in sorted(trace_ids):
            db.execute(select(func.pg_advisory_xact_lock(1, func.hashtext(ascii(trace_id)))))


def put(db: Connection, rows: Sequence[Arrival]) -> None:
    if rows:
        insert = upsert(db, arrivals)
        changes = {column.name: insert.excluded[column.name] for column in arrivals.c}
        statement = insert.on_conflict_do_update(index_elements=["trace_id"], set_=changes)
        db.execute(statement, [asdict(row) for row in rows])


def any_waiting(db: Connection, before: str) -> bool:
    idle = select(arrivals.c.trace_id).filter_by(state="waiting")
    return db.scalar(idle.where(arrivals.c.last_seen_at < before).limit(1)) is not None


def drop_waiting(db: Connection, before: str) -> None:
    """Discard the spans of traces that have waited since `before`. Their ids stay, as a count."""
    statement = update(arrivals).filter_by(state="waiting").where(arrivals.c.last_seen_at < before)
    db.execute(statement.values(state="dropped", data=None, incomplete=True))


def forget(db: Connection, trace_id: str) -> None:
    db.execute(delete(arrivals).filter_by(trace_id=trace_id))


def unkept_counts(db: Connection) -> list[tuple[str, str | None, int]]:
    """How many traces are waiting or dropped, as `(state, agent_version, count)`."""
    statement = (
        select(arrivals.c.state, arrivals.c.agent_version, func.count())
        .where(arrivals.c.state.in_(["waiting", "dropped"]))
        .where(~exists().where(items.c.id == arrivals.c.trace_id))
        .group_by(arrivals.c.state, arrivals.c.agent_version)
    )
    return [(state, version, count) for state, version, count in db.execute(statement)]
