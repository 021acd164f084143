"""The certificate's figures, each with what it means."""

from collections.abc import Mapping

from svmlab.report.tables import Table
from svmlab.report.text import show

STOPS = {
    "optimal": "The fit is optimal, within its tolerance.",
    "stationary": "The kernel is indefinite, so a better fit may exist: see svmlab mercer.",
    "separated": "The fit separates the training rows. It does not seek the widest margin.",
    "not_separable": "No boundary of this kind separates the training rows.",
    "iteration_limit": "The fit reached its limit of iterations before it finished.",
    "time_limit": "The fit reached its time limit before it finished.",
    "stalled": "The fit stopped improving before it reached its tolerance.",
}
MEANINGS = {
    "relative_gap": "No model's objective is better by more than this share",
    "kkt_violation": "The worst breach of the conditions for an optimum",
    "dual_objective": "The maximised value",
    "n_support": "Training rows that the model is made of",
    "n_support_free": "Those that lie on the margin, or the edge of the tube",
    "n_support_bounded": "Those whose multiplier is at its limit",
    "margin": "1/|w|",
    "margin_width": "2/|w|",
    "geometric_margin": "The least y f(x)/|w|: negative if a training row is misclassified",
    "functional_margin": "The least y f(x)",
    "bias": "The constant in f(x)",
    "n_beyond_margin": "Training rows with no slack, clear of the margin, or inside the tube",
    "n_on_margin": "Training rows on the margin, or the edge of the tube",
    "n_inside_margin": "Training rows with slack: inside the margin, or outside the tube",
    "n_misclassified": "Training rows on the wrong side",
    "loo_bound": "Support vectors over rows, which bounds the leave-one-out error",
    "radius": "Of a ball that holds the rows, in the kernel's feature space",
    "radius_margin_bound": "Radius squared over margin squared",
}


def stop_sentence(stop_reason: str | None) -> str:
    return STOPS.get(stop_reason or "", "")


def certificate_table(metrics: Mapping[str, float]) -> Table:
    rows = [[name, show(metrics[name]), why] for name, why in MEANINGS.items() if name in metrics]
    return Table(["figure", "value", "meaning"], rows, 3)
