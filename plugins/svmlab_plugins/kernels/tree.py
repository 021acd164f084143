"""Convolution kernels on trees."""

from dataclasses import dataclass
from typing import Any, Literal, final

from svmlab.core.arrays import Rows
from svmlab.core.axis import Axis
from svmlab.core.errors import unknown
from svmlab.core.input_kinds import Input
from svmlab.core.kernel import PreparedKernel
from svmlab.core.points import Points
from svmlab.core.settings import check_number
from svmlab.registry import register
from svmlab_plugins.kernels.brackets import Forest
from svmlab_plugins.kernels.checks import check_flag, check_share
from svmlab_plugins.kernels.normalised import finished
from svmlab_plugins.kernels.tree_matching import Rule, Trees

# Rule.stop and Rule.mismatch, which the partial-tree kernel does not use.
CHILD_FACTORS = {"subset": (1, 1), "subtree": (0, 1), "exact_subtree": (0, 0), "partial": (0, 0)}


@register("tree")
@final
@dataclass(frozen=True)
class Tree(PreparedKernel):
    """On bracketed trees: the fragments that two trees share, larger ones counting for less.

    `fragments` are `subset` trees (whole productions), `partial` trees (any of a node's children,
    with `mu` for each node), or subtrees down to the leaves: `exact_subtree`, or KeLP's `subtree`.
    """

    fragments: Literal["subset", "partial", "subtree", "exact_subtree"] = "subset"
    decay: float = 0.4
    mu: float = 0.4
    leaf_weight: float = 1.0
    normalise: bool = True

    input = Input.TREES

    def __post_init__(self) -> None:
        if self.fragments not in tuple(CHILD_FACTORS):
            raise unknown("kernel.fragments", self.fragments, CHILD_FACTORS)
        check_share("kernel.decay", self.decay)
        check_share("kernel.mu", self.mu)
        check_number("kernel.leaf_weight", self.leaf_weight, least=0)
        check_flag("kernel.normalise", self.normalise)

    @property
    def positive_semidefinite(self) -> bool:
        # In KeLP's subtree kernel, two children that differ give a larger factor than equal ones.
        return self.fragments != "subtree"

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        return (Axis("decay", (0.2, 0.4, 0.8), limits=(0.05, 1)),)

    def check_rows(self, X: Rows) -> None:
        Forest.parse(X)

    def settings(self) -> dict[str, Any]:
        unused = () if self.fragments == "partial" else ("mu",)
        return {name: value for name, value in vars(self).items() if name not in unused}

    def points(self, X: Rows, balanced: bool) -> Points:
        numbers = self.decay, self.mu, self.leaf_weight, *CHILD_FACTORS[self.fragments]
        rule = Rule(self.fragments == "partial", *map(float, numbers))
        return finished(Trees(rule, Forest.parse(X)), self.normalise)
