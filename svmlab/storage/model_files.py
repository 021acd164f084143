"""The files of a model folder: model.json, and arrays.npz for its numbers."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from svmlab.core.errors import UserError
from svmlab.storage.states import NUMERIC_KINDS, Arrays, pack, unpack

DESCRIPTION, ARRAYS = "model.json", "arrays.npz"
FORMAT = "svmlab model"
# Raise it whenever an older release would misread a new model, and keep reading the older ones.
FORMAT_VERSION = 1


class UnreadableModel(UserError):
    """A model that is newer than this release, damaged, or in need of a missing plugin."""


def model_files(state: Mapping[str, Any]) -> dict[str, bytes]:
    """Each file's content by its name."""
    arrays: Arrays = {}
    packed = pack(state, arrays)
    archive = io.BytesIO()
    np.savez(archive, **arrays)  # type: ignore[arg-type]
    description = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "svmlab_version": version("svmlab"),
        "sha256": checksums(packed, archive.getvalue()),
        "state": packed,
    }
    text = json.dumps(description, indent=1, allow_nan=False) + "\n"
    return {DESCRIPTION: text.encode(), ARRAYS: archive.getvalue()}


def read_state(folder: Path) -> dict[str, Any]:
    with blaming(folder, f"{DESCRIPTION} cannot be read"):
        description = json.loads((folder / DESCRIPTION).read_bytes())
        _check_format(folder, description)
        packed, recorded = description["state"], dict(description["sha256"])
    with blaming(folder, f"{ARRAYS} cannot be read"):
        archive = (folder / ARRAYS).read_bytes()
    with blaming(folder, "it is not as it was saved"):
        found = checksums(packed, archive)
        for part, name in {"state": DESCRIPTION, "arrays": ARRAYS}.items():
            if found[part] != recorded.get(part):
                raise ValueError(f"{name} fails its checksum")
        return dict(unpack(packed, read_arrays(archive)))


def checksums(packed: Any, archive: bytes) -> dict[str, str]:
    """The state's is of its values, so that new line ends or indentation do no harm."""
    canonical = json.dumps(packed, separators=(",", ":"), sort_keys=True).encode()
    return {"state": sha256(canonical).hexdigest(), "arrays": sha256(archive).hexdigest()}


@contextmanager
def blaming(folder: Path, problem: str) -> Iterator[None]:
    """A damaged file can make a decoder or a constructor raise nearly anything."""
    try:
        yield
    except UnreadableModel:
        raise
    except Exception as error:
        reason = f"no {error}" if isinstance(error, KeyError) else getattr(error, "strerror", error)
        reason = str(reason).removeprefix("The saved model is damaged: ").rstrip(".")
        raise UnreadableModel(
            f"The model in {folder} is damaged: {problem} ({' '.join(reason.split())}). "
            "Copy it again, or repeat its run."
        ) from error


def _check_format(folder: Path, description: Any) -> None:
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise UnreadableModel(f"{folder / DESCRIPTION} does not describe an svmlab model.")
    found = description["format_version"]
    if type(found) is not int or found < 1:
        raise ValueError(f"its format_version is {found!r}")
    if found > FORMAT_VERSION:
        raise UnreadableModel(
            f"The model in {folder} has format version {found}, which is newer than this svmlab "
            f"reads ({FORMAT_VERSION}). Upgrade svmlab."
        )


def read_arrays(archive: bytes) -> Arrays:
    with np.load(io.BytesIO(archive), allow_pickle=False) as stored:
        # So a model takes no more memory than disk.
        members = stored.zip.infolist()
        is_compressed = any(each.compress_type != zipfile.ZIP_STORED for each in members)
        if is_compressed or sum(each.file_size for each in members) > len(archive):
            raise ValueError(f"{ARRAYS} is compressed")
        arrays = dict(stored)
    if any(array.dtype.kind not in NUMERIC_KINDS for array in arrays.values()):
        raise ValueError(f"{ARRAYS} holds more than numbers")
    return arrays
