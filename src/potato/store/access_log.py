"""The audit log: who read or changed what."""

from sqlalchemy import Connection, insert, select

from potato.store.accounts import User
from potato.store.columns import AnyRow
from potato.store.encoding import timestamp
from potato.store.schema import access_log

_MAX_TARGET_CHARS = 1000


def add(db: Connection, user: User, action: str, target: str | None = None) -> None:
    values = {
        "at": timestamp(),
        "user_name": user.name,
        "role": user.role,
        "action": action,
        "target": target and target[:_MAX_TARGET_CHARS],
    }
    db.execute(insert(access_log), values)


def page(db: Connection, before: int | None, limit: int, user_name: str | None) -> list[AnyRow]:
    """Entries, newest first."""
    statement = select(access_log).order_by(access_log.c.pk.desc()).limit(limit)
    if before is not None:
        statement = statement.where(access_log.c.pk < before)
    if user_name:
        statement = statement.filter_by(user_name=user_name)
    return list(db.execute(statement))
