"""The user's own plugins, in ./plugins/. Runs need them, and so do the models that runs save."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from svmlab.core.errors import UserError

LOCAL_PREFIX = "svmlab_local_"


def load_local_plugins() -> None:
    for path in sorted(Path("plugins").glob("[!_.]*.py")):
        name = f"{LOCAL_PREFIX}{path.stem}"
        spec = spec_from_file_location(name, path.absolute())
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except Exception as error:
            raise UserError(f"Cannot load {path}: {type(error).__name__}: {error}") from error
