"""The `ui` command."""

from dataclasses import dataclass

from svmlab.cli.schema import build, sections_of
from svmlab.tracking.settings import Tracking
from svmlab.tracking.ui import serve


@dataclass(frozen=True)
class Server:
    port: int | None = None


def ui(words: list[str]) -> None:
    own, tracking = sections_of(words, "tracking")
    serve(build(Tracking, tracking, "tracking."), build(Server, own, "", "ui").port)
