"""Accounts, items, the queue, annotations and the text index."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "access_log",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("at", sa.Text(), nullable=False),
        sa.Column("user_name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("pk"),
    )
    op.create_table(
        "arrivals",
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("agent_version", sa.Text(), nullable=True),
        sa.Column("incomplete", sa.Boolean(), nullable=False),
        sa.Column("last_seen_at", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("trace_id"),
    )
    op.create_index("arrivals_by_state", "arrivals", ["state", "last_seen_at"], unique=False)
    op.create_table(
        "items",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("source_pk", KEY, nullable=True),
        sa.Column("ordinal", sa.Integer(), nullable=True),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("is_trace", sa.Boolean(), nullable=False),
        sa.Column("task_id", sa.Text(), nullable=True),
        sa.Column("agent_version", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=True),
        sa.Column("steps", sa.Integer(), nullable=True),
        sa.Column("errors", sa.Integer(), nullable=True),
        sa.Column("latency_ms", sa.Double(), nullable=True),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Text(), nullable=False),
        sa.Column("added_at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("pk"),
        sa.UniqueConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("items_by_source", "items", ["source_pk"], unique=False)
    op.create_index("items_by_status", "items", ["status", "pk"], unique=False)
    op.create_index("items_by_task", "items", ["task_id", "pk"], unique=False)
    op.create_index("items_by_version_and_status", "items", ["agent_version", "status", "pk"])
    op.create_index("items_by_time", "items", ["started_at"], unique=False)
    op.create_index("items_by_version", "items", ["agent_version", "pk"], unique=False)
    op.create_table(
        "settings",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "sources",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("problems", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("pk"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "users",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("pk"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "annotation_history",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("item_pk", KEY, nullable=False),
        sa.Column("user_pk", KEY, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("answers", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("item_revision", sa.Text(), nullable=True),
        sa.Column("saved_at", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["item_pk"], ["items.pk"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["user_pk"],
            ["users.pk"],
        ),
        sa.PrimaryKeyConstraint("pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("history_by_item", "annotation_history", ["item_pk", "user_pk"], unique=False)
    op.create_table(
        "annotations",
        sa.Column("item_pk", KEY, nullable=False),
        sa.Column("user_pk", KEY, nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("holds", sa.Boolean(), nullable=False),
        sa.Column("dealt", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("answers", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("item_revision", sa.Text(), nullable=True),
        sa.Column("save_id", sa.Text(), nullable=True),
        sa.Column("time_spent_ms", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Text(), nullable=False),
        sa.Column("submitted_at", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["item_pk"], ["items.pk"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["user_pk"],
            ["users.pk"],
        ),
        sa.PrimaryKeyConstraint("item_pk", "user_pk"),
    )
    op.create_index(
        "annotations_by_status", "annotations", ["user_pk", "status", "turn"], unique=False
    )
    op.create_index("annotations_by_turn", "annotations", ["user_pk", "turn"], unique=False)
    op.create_table(
        "bodies",
        sa.Column("item_pk", KEY, nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["item_pk"], ["items.pk"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_pk", "revision"),
    )
    op.create_table(
        "credentials",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("user_pk", KEY, nullable=True),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["user_pk"],
            ["users.pk"],
        ),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "label_values",
        sa.Column("item_pk", KEY, nullable=False),
        sa.Column("user_pk", KEY, nullable=False),
        sa.Column("scheme", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["item_pk"], ["items.pk"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["user_pk"],
            ["users.pk"],
        ),
        sa.PrimaryKeyConstraint("item_pk", "user_pk", "scheme", "value"),
        sqlite_with_rowid=False,
    )
    op.create_index("labels_by_scheme", "label_values", ["scheme", "value"], unique=False)
    op.create_index("labels_by_value", "label_values", ["value", "item_pk"], unique=False)
    op.create_table(
        "queue",
        sa.Column("item_pk", KEY, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("quota", sa.Integer(), nullable=False),
        sa.Column("taken", sa.Integer(), nullable=False),
        sa.Column("handpicked", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["item_pk"], ["items.pk"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item_pk"),
    )
    op.create_index("queue_by_position", "queue", ["position"], unique=False)
    op.create_index("queue_by_taken", "queue", ["taken", "position"], unique=False)
    op.create_index(
        "queue_open",
        "queue",
        ["position"],
        unique=False,
        sqlite_where=sa.text("quota = 0 OR taken < quota"),
        postgresql_where=sa.text("quota = 0 OR taken < quota"),
    )
    op.create_table(
        "tags",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("item_pk", KEY, nullable=False),
        sa.ForeignKeyConstraint(["item_pk"], ["items.pk"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("kind", "value", "item_pk"),
        sqlite_with_rowid=False,
    )
    op.create_index("tags_by_item", "tags", ["item_pk", "kind"], unique=False)
    _create_text_index()


def _create_text_index() -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE text_index USING fts5(task, outcome, messages, prompts, "
            "arguments, results, errors, permissions, metadata, content='', columnsize=0, "
            "tokenize='unicode61 remove_diacritics 2')"
        )
        # Every commit adds a segment. Merging 16 at once, and not 4, means less rewriting.
        op.execute("INSERT INTO text_index (text_index, rank) VALUES ('automerge', 16)")
        op.execute("INSERT INTO text_index (text_index, rank) VALUES ('crisismerge', 64)")
        return
    op.create_table(
        "text_index",
        sa.Column("item_pk", KEY, sa.ForeignKey("items.pk", ondelete="CASCADE"), primary_key=True),
        sa.Column("facet", sa.Text(), primary_key=True),
        sa.Column("words", sa.Text(), nullable=False),
    )
    op.execute(
        "CREATE INDEX text_index_words ON text_index USING gin (string_to_array(words, ' '))"
    )
