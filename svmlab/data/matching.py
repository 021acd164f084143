"""Which column of a new table is which column of the training table."""

from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data.grid import Grid
from svmlab.data.schema import Column, Role, Schema, unnamed
from svmlab.data.wording import some_of


def match_columns(grid: Grid, schema: Schema) -> dict[str, str]:
    """From the schema's names to the grid's. By name if both have names, else by position."""
    needed = schema.having(Role.FEATURE, *[Role.SET] * (schema.form is Input.SETS))
    if grid.has_header:
        # A heading is matched loosely only if no other column owns it.
        exact = {column.name for column in schema.columns}
        found = {c.name: grid.find(c.name) for c in schema.columns}
        names = {c: name for c, name in found.items() if name == c or (name and name not in exact)}
        missing = [column.name for column in needed if column.name not in names]
        if not missing:
            return {column: name for column, name in names.items() if name is not None}
        if schema.has_header:
            raise _lacks(grid, missing, [n for n in grid.columns if n not in names.values()])
    return _by_position(grid, schema, needed)


def _by_position(grid: Grid, schema: Schema, needed: list[Column]) -> dict[str, str]:
    """The training file's columns; or those without the target; or the features alone."""
    names = list(grid.columns)
    filled = [column for column in schema.columns if column.role is not Role.EMPTY]
    layouts = [
        [column for column in columns if column.role not in absent]
        for columns in (schema.columns, filled)
        for absent in ((), (Role.TARGET,))
    ]
    while True:
        for columns in (*layouts, needed):
            if len(columns) == len(names):
                return {column.name: name for column, name in zip(columns, names, strict=True)}
        edge = next((p for p in (-1, 0) if names and _is_blank(grid, names[p])), None)
        if edge is None:
            raise UserError(
                f"{grid.source} has {len(grid.columns)} column(s). With no names to match, it "
                f"needs the {len(filled)} of the training data, in their order, or its "
                f"{len(needed)} feature(s) alone."
            )
        del names[edge]


def _is_blank(grid: Grid, name: str) -> bool:
    is_unnamed = name == unnamed(list(grid.columns).index(name))
    return is_unnamed and bool(grid.columns[name].equals("", None).all())


def _lacks(grid: Grid, missing: list[str], unmatched: list[str]) -> UserError:
    unused = f" Its unused columns: {some_of(list(map(repr, unmatched)))}." if unmatched else ""
    return UserError(
        f"{grid.source} lacks the column{'s' * (len(missing) > 1)} "
        f"{some_of(list(map(repr, missing)))}, which the model was trained on.{unused} "
        "Add or rename what is missing, or train again with it in dataset.ignore."
    )
