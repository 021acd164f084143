"""The saved model as MLflow's pyfunc flavour. Logged models name this module, so it must stay."""

import json
import platform
from typing import Any


def description(run_id: str, artifact_path: str) -> str:
    """The MLmodel file. `log_model` would spend seconds on writing it. JSON is YAML too."""
    flavour = {"loader_module": __name__, "python_version": platform.python_version()}
    content = {"artifact_path": artifact_path, "run_id": run_id}
    return json.dumps(content | {"flavors": {"python_function": flavour}}, indent=2) + "\n"


def _load_pyfunc(path: str) -> Any:
    """MLflow calls this, and then `predict` on what it returns."""
    from svmlab.storage.saved_model import load_model

    return load_model(path)
