"""held_out.npz: what the model said about each held-out row, which paired comparisons need."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from svmlab.core.errors import UserError
from svmlab.storage.model_files import read_arrays
from svmlab.study.responses import Responses

HELD_OUT = "held_out.npz"
ALWAYS = ("numbers", "y", "predicted", "weights", "groups", "parts")
OPTIONAL = ("queries", "decisions", "probabilities")


def held_out_file(said: Responses) -> bytes:
    """In the order of the rows, so that two runs line up however they were split."""
    said = said.take(np.argsort(said.numbers, kind="stable"))
    arrays = {name: getattr(said, name) for name in (*ALWAYS, *OPTIONAL)}
    if said.queries is not None:
        arrays["queries"] = pd.factorize(said.queries)[0]
    archive = io.BytesIO()
    np.savez(archive, **{name: each for name, each in arrays.items() if each is not None})
    return archive.getvalue()


def read_held_out(folder: Path) -> Responses:
    path = folder / HELD_OUT
    try:
        arrays = read_arrays(path.read_bytes())
        [_] = {len(each) for each in arrays.values()}
        return Responses(**{n: arrays[n] for n in ALWAYS}, **{n: arrays.get(n) for n in OPTIONAL})  # type: ignore[arg-type]
    except Exception as error:  # A damaged archive can make its readers raise nearly anything.
        raise UserError(
            f"{path} is missing or damaged. Repeat the run, or leave it out."
        ) from error
