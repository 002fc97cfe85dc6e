"""Each item with everything that was said of it, read a page at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from potato.agreement import consensus, judgments
from potato.agreement.consensus import UNSETTLED, Outcome
from potato.errors import InvalidError, NotFoundError
from potato.form.subject import ShownItem
from potato.jsonio import Json
from potato.schemes import Scheme
from potato.schemes.span import SpanScheme
from potato.services.project import Project
from potato.services.team.questions import QuestionHistory
from potato.store import decisions, items, model_labels, team
from potato.store.annotations import Annotation
from potato.store.columns import AnyRow
from potato.store.decisions import Decision
from potato.store.model_labels import ModelLabel
from potato.trace import Item

PAGE = 500


@dataclass
class Answers:
    """The answers to one question on one item."""

    usable: Json = field(default_factory=dict)
    """By author. None is a blank that says "nothing here"."""
    outdated: list[str] = field(default_factory=list)
    """The authors of answers to an earlier form of the question, or of the run."""
    other_choices: int = 0
    """How many of the usable ones were chosen from other choices than today's."""


def shared_questions(project: Project) -> list[Scheme]:
    """The questions about what all annotators saw alike. A live run's steps are one person's."""
    return [
        scheme
        for scheme in project.form.schemes
        if not (project.config.live_fields and (scheme.on_steps or isinstance(scheme, SpanScheme)))
    ]


@dataclass
class Sheet:
    project: Project
    history: QuestionHistory
    row: AnyRow
    """The item's `pk`, `id`, `revision`, `title`, `task_id` and `agent_version`."""
    labels: dict[str, Annotation]
    """The submitted annotations, by author."""
    decision: Decision | None
    judged: dict[str, ModelLabel]

    @cached_property
    def item(self) -> Item:
        with self.project.database.read() as db:
            stored = items.get_by_pk(db, self.row.pk)
        return stored.item if stored else Item(self.row.id)

    @cached_property
    def subject(self) -> ShownItem:
        form = self.project.form
        return form.subject(self.item) if form.needs_item else self.bare_subject

    @cached_property
    def bare_subject(self) -> ShownItem:
        """For questions that do not read the item, which so need not be loaded."""
        return self.project.form.subject(Item(self.row.id))

    @property
    def is_gold(self) -> bool:
        return self.row.id in self.project.options.gold_items

    @cached_property
    def gold(self) -> Json:
        """The known answers that fit their questions."""
        known = self.project.options.gold_items.get(self.row.id, {})
        return self._fitting(known) if known else {}

    @cached_property
    def answers(self) -> dict[str, Answers]:
        """People's answers, by question."""
        schemes = shared_questions(self.project)
        found = {scheme.name: Answers() for scheme in schemes}
        for author, label in self.labels.items():
            current = self._current(label.answers, label.item_revision, label.updated_at)
            for scheme in schemes:
                name, mine = scheme.name, found[scheme.name]
                change = self.history.change_since(name, label.updated_at)
                if name in current:
                    mine.usable[author] = current[name]
                    mine.other_choices += change == "choices"
                elif name in label.answers:
                    mine.outdated.append(author)
                elif judgments.blank_is_answer(scheme) and change in ("none", "choices"):
                    mine.usable[author] = None
        return found

    @cached_property
    def undecided(self) -> dict[str, Outcome]:
        """What each answered question comes to with no adjudicator."""
        outcomes = {}
        for scheme in shared_questions(self.project):
            name, given = scheme.name, self.answers[scheme.name]
            if name in self.gold:
                outcomes[name] = Outcome(self.gold[name], "gold", [])
            elif given.outdated:
                outcomes[name] = UNSETTLED
            elif given.usable:
                outcomes[name] = consensus.settle(scheme, given.usable, self.subject)
        return outcomes

    @cached_property
    def final(self) -> dict[str, Outcome]:
        outcomes = dict(self.undecided)
        if decision := self.decision:
            current = self._current(decision.answers, decision.item_revision, decision.decided_at)
            for name in decision.answers:
                if name in current:
                    source = decision.sources.get(name) or None
                    method: consensus.Method = "accepted" if source else "edited"
                    outcomes[name] = Outcome(current[name], method, [decision.by], source)
                elif name in self.answers:
                    outcomes[name] = UNSETTLED
        return outcomes

    @property
    def unsettled(self) -> list[str]:
        return [name for name, outcome in self.final.items() if outcome.method == "unsettled"]

    def settled(self, scheme: Scheme) -> Json:
        """`{"final": answer}`, or nothing while the question has no final answer."""
        outcome = self.final.get(scheme.name, UNSETTLED)
        if outcome is UNSETTLED or (
            outcome.answer is None and not judgments.blank_is_answer(scheme)
        ):
            return {}
        return {"final": outcome.answer}

    @cached_property
    def model_answers(self) -> Json:
        """The model's answers that still fit their questions."""
        answers = {
            name: label.answer
            for name, label in self.judged.items()
            if self._on_this_scale(name, label.judged_at)
        }
        # They were checked against this revision of the item, which so need not be loaded again.
        return self._fitting(answers, on_item=False)

    def _current(self, answers: Json, revision: str | None, when: str) -> Json:
        """Answers on the item's present steps, less those that no longer mean what they did."""
        stale: Sequence[str] = ()
        if revision not in (None, self.row.revision) and answers:
            with self.project.database.read() as db:
                earlier = items.get_revision(db, self.row.pk, revision or "")
            if earlier is None:
                return {}
            answers, stale = self.project.form.carry_over(earlier, self.item, answers)
        return self._fitting(
            {
                name: answer
                for name, answer in answers.items()
                if name not in stale and self._on_this_scale(name, when)
            }
        )

    def _on_this_scale(self, name: str, when: str) -> bool:
        return self.history.knows(name) and self.history.change_since(name, when) != "scale"

    def _fitting(self, answers: Json, *, on_item: bool = True) -> Json:
        fitting: dict[str, Any] = {}
        for scheme in self.project.form.schemes:
            if scheme.name not in answers:
                continue
            answer = answers[scheme.name]
            reads_item = scheme.on_steps or scheme.item_keys()
            try:
                if answer is not None and on_item:
                    answer = scheme.check(answer, self.subject)
                elif answer is not None and not reads_item:
                    answer = scheme.check(answer, self.bare_subject)
            except InvalidError:
                continue
            fitting[scheme.name] = answer
        return fitting


def labelled(project: Project) -> Iterator[Sheet]:
    """Every item with a submitted label or a known answer."""
    return _paged(project, team.labelled_items, "pk")


def queued(project: Project) -> Iterator[Sheet]:
    """Every queued item, in order. Its row also has `gold`, `handpicked` and `weight`."""
    return _paged(project, team.queued_items, "position")


def _paged(
    project: Project, read: Callable[[Connection, int, int], Sequence[AnyRow]], order: str
) -> Iterator[Sheet]:
    history, after = QuestionHistory(project), 0
    while True:
        with project.database.read() as db:
            rows = read(db, after, PAGE)
        yield from _sheets(project, history, rows)
        if len(rows) < PAGE:
            return
        after = getattr(rows[-1], order)


def find(project: Project, item_id: str) -> Sheet:
    with project.database.read() as db:
        row = team.item(db, item_id)
    if row is None:
        raise NotFoundError(f"There is no item `{item_id}`.")
    return next(_sheets(project, QuestionHistory(project), [row]))


def _sheets(project: Project, history: QuestionHistory, rows: Sequence[AnyRow]) -> Iterator[Sheet]:
    pks = [row.pk for row in rows]
    with project.database.read() as db:
        labels, decided = team.submitted(db, pks), decisions.latest(db, pks)
        judged = model_labels.of_items(db, pks)
    for row in rows:
        pk = row.pk
        yield Sheet(project, history, row, labels.get(pk, {}), decided.get(pk), judged.get(pk, {}))
