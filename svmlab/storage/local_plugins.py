"""The user's own plugins, in ./plugins/. Runs need them, and so do the models that runs save."""

from pathlib import Path

from svmlab.core.errors import UserError
from svmlab.search.sources import LOCAL_PREFIX, load_module


def load_local_plugins() -> None:
    for path in sorted(Path("plugins").glob("[!_.]*.py")):
        try:
            load_module(f"{LOCAL_PREFIX}{path.stem}", path)
        except Exception as error:
            raise UserError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
