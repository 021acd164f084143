"""What is saved of a run's final model."""

from svmlab.core.errors import UserError
from svmlab.storage import MODEL
from svmlab.storage.machines import is_machine, machine_state
from svmlab.storage.model_files import model_files
from svmlab.study.result import RunResult


def saved_files(result: RunResult) -> dict[str, bytes]:
    """The model's files by their paths in the run folder. Raises UserError if it has none."""
    plugin, estimator = result.plan.model, result.final.estimator
    layout, quantities = result.final.preprocessor.state()
    state = {
        "params": result.params,
        "schema": result.data.schema.state(),
        "preprocessing": {"layout": layout, "quantities": quantities},
        "target": result.target.state(),
    }
    if is_machine(estimator):
        state["machine"] = machine_state(estimator, result.final.sample.X)
    elif (own := plugin.state(estimator)) is not None:
        state["plugin"] = {"name": plugin.name, "state": own}
    else:
        raise UserError(f"model={plugin.name} needs the methods `state` and `restore`.")
    try:
        return {f"{MODEL}/{name}": content for name, content in model_files(state).items()}
    except TypeError as error:
        raise UserError(f"{error}.") from error
