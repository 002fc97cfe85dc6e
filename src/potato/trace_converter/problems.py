"""What reading has to say besides traces."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from potato.errors import InputError, PotatoError


class Problem(NamedTuple):
    """Something wrong with the input. `place` is a file's name, with a line where there is one."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


OnProblem = Callable[[Problem], object]
_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


class NotALogError(InputError):
    """A file in which no known format was found."""


class ForeignFileError(NotALogError):
    """A file of another known kind, such as an archive or an image."""


class WrongFormatError(NotALogError):
    """A file that is not in the format that was named for it."""

    exit_code = 2


class StopReadingError(InputError):
    """A problem that no callback took. It passes through every boundary to the caller."""


def raise_problem(problem: Problem) -> None:
    """The callback of a caller who gave none."""
    raise StopReadingError(str(problem))


def ignore(problem: Problem) -> None:
    """The callback for what a caller did not ask to hear."""


def explain(error: Exception) -> str:
    """Why a record could not be converted."""
    if isinstance(error, PotatoError):
        return str(error)
    if isinstance(error, RecursionError):
        return "the record is nested too deeply."
    if isinstance(error, KeyError):
        return f"the record has no {error} key."
    return f"the record has an unexpected shape ({type(error).__name__}: {str(error)[:200]})."


def each_converted(
    parts: Iterable[tuple[str, _Part]], convert: Callable[[_Part], _Result], on_problem: OnProblem
) -> Iterator[_Result]:
    """Convert each of a file's parts, given with its place. One that fails is reported."""
    for place, part in parts:
        results = []
        with boundary(place, on_problem):
            results.append(convert(part))
        yield from results


@contextmanager
def boundary(place: str, on_problem: OnProblem) -> Iterator[None]:
    """Report whatever goes wrong with one record, so that the others still convert."""
    try:
        yield
    except StopReadingError:
        raise
    except Exception as error:
        on_problem(Problem(place, explain(error)))
