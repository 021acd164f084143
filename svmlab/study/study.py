"""One run: split, train, score on the held-out rows, and gather the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from svmlab.core.arrays import Indices
from svmlab.core.errors import UserError
from svmlab.data.dataset import Data, Task
from svmlab.study.answer import Answer
from svmlab.study.baselines import baselines_for
from svmlab.study.duplicates import split_groups, split_rule
from svmlab.study.holdouts import Holdouts, choose_holdouts
from svmlab.study.plan import Plan
from svmlab.study.refusals import require_readable, require_room
from svmlab.study.responses import Responses
from svmlab.study.result import RunResult, finite_metrics
from svmlab.study.scores import prefixed, score_predictions
from svmlab.study.single_column import Giveaway, giveaways
from svmlab.study.tables import prediction_table, support_table
from svmlab.study.target import Target, find_target
from svmlab.study.testing import examine, truths
from svmlab.study.training import Trained, train
from svmlab.study.troubles import Heard, certified_stop, listening, troubles
from svmlab.study.verdict import doubts, verdict

# Called with the stage's name, and its fits done and due.
OnStage = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Study:
    """A plan with its data read and checked, so that only the long work is left."""

    plan: Plan
    data: Data
    target: Target
    groups: Indices
    holdouts: Holdouts

    @classmethod
    def prepare(cls, plan: Plan) -> Self:
        data = plan.load()
        target = find_target(data, plan.model)
        model = plan.model.for_task(target.task)
        if target.task is Task.CLASSIFICATION and target.classes is not None:
            model = model.for_classes(target.classes.tolist())
        plan = replace(plan, model=model)
        plan.check_metric(target.task)
        require_readable(plan, data)
        groups = split_groups(data)
        holdouts = choose_holdouts(plan, data, target, groups)
        if plan.model.uses_kernel and plan.engine.solver.bytes_per_entry:
            require_room(plan, target, data.train.take(holdouts.parts[0].train))
        return cls(plan, data, target, groups, holdouts)

    def conduct(self, on_stage: OnStage, baselines: bool = True) -> RunResult:
        """Without `baselines`, neither simpler models nor single columns are tried."""
        n_parts = len(self.holdouts.parts)
        with listening() as heard:
            models = [self._train(index, on_stage, heard) for index in range(n_parts)]
            final = models[0]
            on_stage("held-out rows", 0, 0)
            said, answer = self._test(models, baselines, heard)
            on_stage("certificate", 0, 0)
            metrics = (answer.metrics() if answer else {}) | self._final_metrics(final)
            support_vectors = support_table(self.target, final)
        params = self._params(final)
        stop_reason, disputes = certified_stop(final.estimator)
        return RunResult(
            params=params,
            metrics=finite_metrics(metrics, params),
            stop_reason=stop_reason,
            warnings=[
                *self.data.warnings,
                *self.holdouts.warnings,
                *self.plan.model.ignored(self.plan.engine, self.plan.pinned),
                *disputes,
                *troubles(heard, final.search, [model.estimator for model in models[1:]]),
                *doubts(answer, self.target.task, self._giveaways() if baselines else []),
            ],
            notes=list(self._notes(final)),
            verdict=verdict(answer),
            plan=self.plan,
            data=self.data,
            target=self.target,
            final=final,
            answer=answer,
            tested_on=self.holdouts.description,
            predictions=prediction_table(self.target, said),
            support_vectors=support_vectors,
        )

    def _train(self, index: int, on_stage: OnStage, heard: Heard) -> Trained:
        parts = self.holdouts.parts
        stage = f"outer fold {index} of {len(parts) - 1}" if index else "final model"
        on_stage(stage, 0, 0)
        rows, groups = self.data.train.take(parts[index].train), self.groups[parts[index].train]
        on_progress = partial(on_stage, stage)
        try:
            return train(self.plan, self.target, rows, groups, on_progress, heard, index == 0)
        except ValueError as error:
            # This is how estimators refuse their input, such as a nu that the classes rule out.
            raise UserError(str(error)) from error

    def _test(
        self, models: list[Trained], baselines: bool, heard: Heard
    ) -> tuple[Responses | None, Answer | None]:
        parts = zip(models, self.holdouts.parts, strict=True)
        if not (held := [(model, part.test) for model, part in parts if part.test is not None]):
            return None, None
        known = truths(self.data, self.target, self.groups, [rows for _, rows in held])
        tests = [(*pair, truth) for pair, truth in zip(held, known, strict=True)]
        rivals = baselines_for(self.plan, self.target.task) if baselines else []
        return examine(self.plan, self.target, tests, rivals, heard)

    def _giveaways(self) -> list[Giveaway]:
        # Generated and bundled data leak nothing, and have no dataset.ignore.
        if self.data.file_schema is None:
            return []
        rows = self.data.train
        return giveaways(self.data, self.target.encode(rows), self.target, self.groups, self.plan)

    def _final_metrics(self, final: Trained) -> dict[str, float]:
        rows, task = final.sample, self.target.task
        own_scores = score_predictions(task, rows.y, final.estimator.predict(rows.X), rows.weights)
        certificate = getattr(final.estimator, "certificate_", None)
        return {
            **prefixed("cv", final.search.scores),
            **prefixed("train", own_scores),
            **({} if certificate is None else certificate.metrics()),
            "fit_seconds": final.fit_seconds,
            "tuning_seconds": final.tuning_seconds,
        }

    def _params(self, final: Trained) -> dict[str, Any]:
        plan, kernel = self.plan, getattr(final.estimator, "kernel_", None)
        params = {
            "dataset": plan.dataset.title,
            "model": plan.model.name,
            "kernel": None if kernel is None else plan.engine.kernel.name,
            "solver": None if kernel is None else plan.engine.solver.name,
            "tuning": plan.tuning.name,
            "evaluation": plan.evaluation.name,
            "scale": plan.preprocess.scale,
            "lift_degree": None if plan.preprocess.degree == 1 else plan.preprocess.degree,
            "seed": plan.seed,
            **final.model_settings,
            **({} if kernel is None else kernel.settings()),
        }
        return {name: value for name, value in params.items() if value is not None}

    def _notes(self, final: Trained) -> Iterator[str]:
        n_rows, n_columns = self.data.train.features.shape
        guessed = "" if self.data.task else " (dataset.task)"
        yield f"{n_rows:,} rows, {n_columns:,} feature(s); {self.target.describe()}{guessed}"
        yield from self.data.notes
        if rule := split_rule(self.data, self.groups):
            yield rule
        if stages := final.search.stages:
            sizes = [
                f"{len(stage.trials)} point(s), {stage.n_folds} folds"
                + (f" of {stage.n_rows:,} rows" if len(stages) > 1 else "")
                for stage in stages
            ]
            yield f"tuned for {final.search.metric}: {'; then '.join(sizes)}"
        if self.plan.model.uses_kernel and (help_taken := self.plan.engine.solver.help_taken()):
            yield help_taken
        yield f"tested on {self.holdouts.description}"
