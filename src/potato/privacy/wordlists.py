"""The words that tell a person's name from other capitalised words."""

from pathlib import Path


def words(text: str) -> frozenset[str]:
    """A word list, written as text."""
    return frozenset(text.split())


def _listed(name: str) -> frozenset[str]:
    """A list in `words/`, whose first line says what it holds."""
    path = Path(__file__).with_name("words") / f"{name}.txt"
    return words(path.read_text(encoding="utf-8").partition("\n")[2])


GIVEN_NAMES = _listed("given")
DOUBTFUL_NAMES = _listed("doubtful")
FAMILY_NAMES = _listed("family")
COMMON_WORDS = _listed("common")
THINGS = _listed("things")
PRODUCTS_AND_PLACES = THINGS - COMMON_WORDS
PUBLIC_FIGURES = _listed("public")

ORGANISATIONS = words(
    """account agent airlines bank board care center centre company corp department division
    experience group groups guide hospital hotel id inc institute interface island llc ltd
    museum name office platform portal profile restaurant school service services settings store
    success support team university"""
)
"""These rule out a person even under a key such as `last_name`."""

ALSO_WORDS = (DOUBTFUL_NAMES | FAMILY_NAMES) & (COMMON_WORDS | THINGS) | words(
    """an april art august bill black brown case chase day do doctor dr faith fox frank grace grant
    gray green guy hall he hill hope hunter in jack jr june king lane long love mark max may miss
    mr mrs ms page park pat price ray rich rose sample so sue summer test van von der de del da la
    al bin white will wood young"""
)
"""Names that are also everyday words. Alone in prose, they stay."""
