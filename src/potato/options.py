"""Base classes for the blocks of a config. Each feature declares its own options with them."""

import ast
import inspect
import textwrap
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Put each field's docstring in a model's JSON Schema.

    Pydantic's `use_attribute_docstrings` would parse the source on import, at every start.
    """
    bases = [base for base in reversed(model.__mro__) if issubclass(base, BaseModel)][1:]
    texts = {name: text for base in bases for name, text in _docstrings(base).items()}
    for name, field in model.model_fields.items():
        properties = schema.get("properties", {})
        if (entry := properties.get(field.alias, properties.get(name))) and texts.get(name):
            entry.setdefault("description", texts[name])


@cache
def _docstrings(model: type[BaseModel]) -> dict[str, str | None]:
    definition: Any = ast.parse(textwrap.dedent(inspect.getsource(model))).body[0]
    texts: dict[str, str | None] = {}
    for line, following in pairwise([*definition.body, None]):
        match line, following:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                texts[name] = inspect.cleandoc(text)
            case ast.AnnAssign(ast.Name(name)), _:
                texts[name] = None
    return texts


class Options(BaseModel):
    """A block whose unknown keys are reported as warnings, so that existing projects start."""

    model_config = ConfigDict(
        extra="allow",
        coerce_numbers_to_str=True,
        defer_build=True,
        json_schema_extra=describe_fields,
        json_schema_serialization_defaults_required=True,
    )


class GuardOptions(Options):
    """A block that guards privacy or safety, where a mistyped key is an error."""

    model_config = ConfigDict(extra="forbid")
