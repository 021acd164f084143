"""The `ui` command."""

from dataclasses import dataclass

from svmlab.cli.overrides import expand
from svmlab.cli.schema import build
from svmlab.tracking.settings import Tracking
from svmlab.tracking.ui import serve

TRACKING = "tracking."


@dataclass(frozen=True)
class Server:
    port: int | None = None


def ui(words: list[str]) -> None:
    [overrides] = expand(words, multirun=False)
    values = {each.key: each.literal_value() for each in overrides}
    tracking = {
        k.removeprefix(TRACKING): values.pop(k) for k in list(values) if k.startswith(TRACKING)
    }
    serve(build(Tracking, tracking, TRACKING), build(Server, values, "", "ui").port)
