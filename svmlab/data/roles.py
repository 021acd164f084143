"""Deciding what each column of a training table is for, from the user's options and its cells."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from svmlab.core.arrays import Indices
from svmlab.core.errors import UserError
from svmlab.core.input_kinds import Input
from svmlab.data import identifiers
from svmlab.data.cells import NA
from svmlab.data.grid import Grid, check_shape
from svmlab.data.kinds import described, guess_kind, has_leading_zeros, why_no_feature
from svmlab.data.options import ColumnOptions
from svmlab.data.preprocessor import AS_TEXT
from svmlab.data.schema import Column, Kind, Role, Schema
from svmlab.data.values import Values

NO_TARGET = "none"
ROLES = {"groups": Role.GROUP, "query": Role.QUERY, "sets": Role.SET, "weights": Role.WEIGHT}
KINDS = {"categorical": Kind.CATEGORY, "numeric": Kind.NUMBER, "text": Kind.TEXT}
LEAST_DENSE_SHARE = 0.5


@dataclass(frozen=True)
class Wishes:
    """The user's options, by the names that the columns have in the file."""

    roles: dict[str, Role] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    kept: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, grid: Grid, options: ColumnOptions) -> Self:
        def named(option: str) -> list[str]:
            given = getattr(options, option)
            listed = given if isinstance(given, tuple) else [] if given is None else [given]
            return [grid.column(each) for each in listed]

        roles = dict.fromkeys(named("ignore"), Role.IGNORED)
        kinds: dict[str, Kind] = {}
        for option, role in ROLES.items():
            for name in named(option):
                if roles.get(name) not in (None, Role.IGNORED, Role.GROUP):
                    raise UserError(f"Column {name!r} cannot be a {roles[name]} and a {role} too.")
                roles[name] = role
        for option, kind in KINDS.items():
            for name in named(option):
                if kinds.setdefault(name, kind) is not kind:
                    raise UserError(f"Column {name!r} cannot be a {kinds[name]} and a {kind} too.")
        return cls(roles, kinds, {*named("keep"), *kinds})


def choose_target(values: Values, options: ColumnOptions, wishes: Wishes) -> Column | None:
    grid, why = values.grid, ""
    if options.target == NO_TARGET and NO_TARGET not in grid.columns:
        return None
    if options.target is not None:
        name = grid.column(options.target)
        if name in wishes.roles:
            raise UserError(
                f"The target, {name!r}, is also named as {wishes.roles[name]}, in dataset.ignore "
                "or another option. Remove one of the two."
            )
    else:
        name, why = _default_target(values, [n for n in grid.columns if n not in wishes.roles])
    cells = grid.columns[name]
    kind = wishes.kinds.get(name) or guess_kind(values, name)
    if kind is None:
        raise UserError(f"{grid.source} has no label in column {name!r}.")
    is_number = kind is Kind.NUMBER and (name in wishes.kinds or not has_leading_zeros(cells))
    is_number |= kind is Kind.DATE and cells.plain_numbers(values.mark) is not None
    if is_number:
        return Column(name, Role.TARGET, Kind.NUMBER, why)
    has_na = _is_na_a_label(values, name, as_typed=name in wishes.kinds)
    return Column(name, Role.TARGET, Kind.CATEGORY, why, has_na=has_na)


def _is_na_a_label(values: Values, name: str, as_typed: bool) -> bool:
    """Beside yes and no, NA is R's gap. Beside EU and APAC, only the user can tell."""
    cells = values.grid.columns[name]
    is_na = cells.equals(NA, None)
    if not is_na.any() or cells.plain_numbers(values.mark) is not None:
        return False
    if not as_typed and (code := cells.code_like_na()):
        place = values.grid.place(int(is_na.argmax()), name)
        raise UserError(
            f"{place}: {NA!r} may be a missing label, or a class like {code!r}. If it is a "
            "class, name the column in dataset.categorical. If not, leave those cells empty."
        )
    return as_typed


def _default_target(values: Values, names: list[str]) -> tuple[str, str]:
    filled = (name for name in reversed(names) if guess_kind(values, name) is not None)
    if (last := next(filled, None)) is None:
        raise UserError(f"{values.grid.source} has no column left to be the target.")

    cells = values.grid.columns[last]
    is_id = identifiers.is_id_by_name(last, cells) and cells.coded.counts.max() == 1
    if is_id and (before := next(filled, None)) is not None:
        return before, f"the last column before the id {last!r} (dataset.target)"

    def is_prose(name: str) -> bool:
        is_text = guess_kind(values, name) in (Kind.TEXT, Kind.CATEGORY)
        return is_text and identifiers.mostly_differs(values.grid.columns[name].coded)

    if is_prose(last):
        others = [n for n in filled if not is_prose(n) and not identifiers.is_named_as_id(n)]
        if len(others) == 1 and guess_kind(values, last) is Kind.TEXT:
            return others[0], "the only column that is not free text (dataset.target)"
        if len(others) == 1 and len(values.grid) >= identifiers.FEWEST_ROWS_JUDGED:
            return others[0], "the only column whose values repeat (dataset.target)"
    return last, "the last column (dataset.target)"


def infer_schema(values: Values, wishes: Wishes, target: Column | None, form: Input) -> Schema:
    grid = values.grid
    free = [n for n in grid.columns if n not in wishes.roles and not (target and n == target.name)]
    is_sparse = form is Input.VECTORS and _stays_sparse(grid, free, wishes)
    decided = {name: _with_role(name, role) for name, role in wishes.roles.items()}
    if target is not None:
        decided[target.name] = described(values, target, target.name in wishes.kinds)
    if is_sparse:
        decided |= {name: Column(name) for name in free}
    else:
        check_shape(grid.source, len(grid), len(grid.columns))
        labels = None if target is None else _codes(values, decided[target.name])
        decided |= _features(values, free, wishes, labels, form)
    columns = [decided[name] for name in grid.columns]
    schema = Schema(
        tuple(columns),
        form,
        grid.has_header,
        values.mark,
        is_sparse=is_sparse,
        delimiter=grid.delimiter,
    )
    if not schema.features:
        left_out = "; ".join(f"{c.name!r} is {c.why}" for c in schema.having(Role.ID)[:5])
        raise UserError(
            f"{grid.source} has no column to learn from{': ' if left_out else ''}{left_out}. "
            "For sequences, use kernel=spectrum; for short texts, name the column in dataset.text."
        )
    return _with_sets(grid, schema) if form is Input.SETS else schema


def _with_role(name: str, role: Role) -> Column:
    return Column(name, role, Kind.NUMBER if role is Role.WEIGHT else Kind.STRING)


def _codes(values: Values, target: Column) -> Indices:
    labels = values.of(target, target.name)
    return labels if target.kind is Kind.NUMBER else labels.codes


def _stays_sparse(grid: Grid, names: list[str], wishes: Wishes) -> bool:
    if grid.matrix is None or grid.matrix_columns is None:
        return False
    are_numbers = all(name in grid.matrix_columns and name not in wishes.kinds for name in names)
    return are_numbers and grid.matrix.nnz < LEAST_DENSE_SHARE * len(grid) * len(names)


def _features(
    values: Values, names: list[str], wishes: Wishes, labels: Indices | None, form: Input
) -> dict[str, Column]:
    kinds = {name: wishes.kinds.get(name) or guess_kind(values, name) for name in names}
    filled = [name for name in names if kinds[name] is not None]
    string = _string_column(values.grid, kinds, wishes, form) if form in AS_TEXT else None
    first = next(name for name in values.grid.columns if kinds.get(name, Kind.NUMBER) is not None)

    def decide(name: str, kind: Kind | None) -> Column:
        if kind is None:
            return Column(name, Role.EMPTY, Kind.STRING)
        if name == string:
            return Column(name, kind=Kind.STRING)
        # A lone numeric column is the x of a curve, however evenly it is spaced.
        is_wanted = name in wishes.kept or (kind is Kind.NUMBER and len(filled) == 1)
        is_wanted |= (
            form is Input.SIMILARITIES and kind is Kind.NUMBER and len(filled) <= len(values.grid)
        )
        if not is_wanted and (why := why_no_feature(values, name, kind, labels, name == first)):
            return Column(name, Role.ID, Kind.STRING, why)
        if string is not None:
            return Column(name, Role.IGNORED, Kind.STRING, f"the kernel takes one column of {form}")
        if form is not Input.VECTORS and kind is not Kind.NUMBER:
            return Column(name, Role.ID, Kind.STRING, f"text, and {form} hold only numbers")
        return described(values, Column(name, kind=kind), name in wishes.kinds)

    return {name: decide(name, kind) for name, kind in kinds.items()}


def _string_column(grid: Grid, kinds: dict[str, Kind | None], wishes: Wishes, form: Input) -> str:
    """The one that the user names; or else the first of trees, or the longest of other text."""
    if named := [name for name in kinds if name in wishes.kept]:
        if len(named) > 1:
            raise UserError(f"The kernel takes one column of {form}, not {', '.join(named)}.")
        return named[0]
    filled = [name for name, kind in kinds.items() if kind is not None]
    worded = [name for name in filled if kinds[name] in (Kind.TEXT, Kind.CATEGORY)]
    texts = {
        name: grid.columns[name].coded.distinct
        for name in worded or filled[:1] * (len(filled) == 1)
    }
    trees = [n for n, each in texts.items() if np.mean(pc.starts_with(each, "(").tolist()) > 0.5]
    if not (trees if form is Input.TREES else texts):
        raise UserError(
            f"The kernel compares {form}, and {grid.source} has no column of them. Name one with "
            "dataset.text, or use another kernel, such as kernel=rbf."
        )
    if form is Input.TREES:
        return trees[0]
    return max(texts, key=lambda n: (n not in trees, pc.mean(pc.utf8_length(texts[n])).as_py()))


def _with_sets(grid: Grid, schema: Schema) -> Schema:
    """Unless the user names it, the first id column that repeats names the sets."""
    if schema.having(Role.SET):
        return schema
    for column in schema.having(Role.ID):
        if pd.Series(grid.columns[column.name].coded.counts).max() > 1:
            sets = replace(column, role=Role.SET, why="the first id that repeats (dataset.sets)")
            return replace(
                schema, columns=tuple(sets if c is column else c for c in schema.columns)
            )
    raise UserError(
        f"The kernel compares sets of vectors. Name the column of {grid.source} that says which "
        "set each row belongs to, with dataset.sets."
    )
