"""Making a trace's rows from its spans. This needs no database, so any process can do it."""

from dataclasses import dataclass, field

from potato import jsonio
from potato.errors import InputError, UnavailableError
from potato.jsonio import Json
from potato.privacy.known import Known
from potato.privacy.recent import Revealed
from potato.privacy.redactor import Redactor, placeholders_in
from potato.services.intake import Gate
from potato.store.arrivals import Arrival
from potato.store.columns import pack, timestamp, unpack
from potato.store.item_rows import ItemRow
from potato.trace import Item
from potato.trace_converter.otlp import build_trace

MAX_SPANS_PER_TRACE = 100_000


@dataclass(frozen=True)
class Piece:
    """One trace's spans in one request, and what was stored of it before."""

    trace_id: str
    spans: list[Json]
    before: Arrival | None = None
    revealed: Revealed = field(default_factory=dict, repr=False)
    """The sensitive values in its earlier spans."""


@dataclass(frozen=True)
class Assembled:
    after: Arrival | None = None
    """None if the piece adds nothing."""
    row: ItemRow | None = None
    """None while sampling has not chosen the trace."""
    problem: str | None = None
    revealed: Revealed = field(default_factory=dict, repr=False)


def assemble(gate: Gate, redactor: Redactor, piece: Piece) -> Assembled:
    before = piece.before
    earlier: list[Json] = jsonio.loads(unpack(before.data)) if before and before.data else []
    incomplete = before is not None and before.incomplete
    try:
        known = Known(placeholders_in(earlier) if earlier else (), piece.revealed)
        spans = _merged(redactor, known, earlier, piece.spans)
        if spans is None:
            return Assembled(revealed=known.revealed)
        item = Item(piece.trace_id, trace=(trace := build_trace(spans)))
        decision = gate.sample(item)
        row = gate.prepare(item, decision, None, incomplete=incomplete) if decision.keep else None
    except InputError as error:
        return Assembled(problem=str(error))
    except UnavailableError:
        raise
    except Exception as error:  # Its message could quote a raw value, so only its kind is told.
        return Assembled(problem=f"could not be redacted and read ({type(error).__name__}).")
    after = Arrival(
        piece.trace_id,
        "kept" if decision.keep else "waiting",
        trace.agent_version,
        incomplete,
        timestamp(),
        pack(jsonio.dumps(spans)),
    )
    return Assembled(after, row, revealed=known.revealed)


def _merged(
    redactor: Redactor, known: Known, earlier: list[Json], new: list[Json]
) -> list[Json] | None:
    """All of a trace's spans, redacted. None if the new ones add nothing."""
    if len(earlier) + len(new) > MAX_SPANS_PER_TRACE:
        raise InputError(f"a trace may have {MAX_SPANS_PER_TRACE:,} spans at most.")
    new = list(redactor.value(new, known))
    if not earlier:
        return new
    seen = {jsonio.dumps(span) for span in earlier}
    fresh = [span for span in new if jsonio.dumps(span) not in seen]
    return [*redactor.recurring(earlier, known), *fresh] if fresh else None
