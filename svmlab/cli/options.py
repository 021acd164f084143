"""Where the YAML files are, and so which options each config group has."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ and experiments/ inside the package, and a checkout beside it.
HOME = PACKAGE if (PACKAGE / "conf").is_dir() else PACKAGE.parent
CONF = HOME / "conf"

GROUPS = ("dataset", "kernel", "solver", "model", "tuning", "evaluation", "backend", "analysis")


def yaml_options(group: str) -> dict[str, Path]:
    """The group's files by name. The user's own, in ./conf/ and ./experiments/, prevail."""
    place = Path("experiments") if group == "experiment" else Path("conf", group)
    folders = (HOME / place, place)
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}
