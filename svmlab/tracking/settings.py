"""Where runs are logged. Reading this does not load MLflow."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from svmlab.core.errors import UserError
from svmlab.data.paths import user_path

DEFAULT_URI = "sqlite:///mlflow.db"
SQLITE = "sqlite:///"
STORE_URI = re.compile(
    r"sqlite:///(?!:memory:).|(?:https?|postgresql|mysql|mssql)(?:\+\w+)?://.|databricks"
)
PASSWORD = re.compile(r"(?P<before>://[^/:\s]*:)\S+(?=@)|(?P<key>(?i:password|pwd|token)=)[^&;\s]+")
HIDDEN = "***"

# Without these, MLflow reports usage to its makers, waits minutes for a server that is down, and
# stays connected to a SQLite file that has been deleted.
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}


class TrackingError(UserError):
    """The store cannot be opened, or has stopped taking runs."""


@dataclass(frozen=True)
class Tracking:
    """`uri` is a SQLite file, another database, or an MLflow server."""

    uri: str = DEFAULT_URI
    experiment: str = "svmlab"

    def __post_init__(self) -> None:
        if not STORE_URI.match(self.uri):
            raise UserError(
                f"tracking.uri={redact(self.uri)} is not a store. "
                "Give sqlite:///FILE, a database URI, or an MLflow server's http(s):// address."
            )

    @property
    def database(self) -> Path | None:
        """The SQLite file, if the store is one."""
        if not self.uri.startswith(SQLITE):
            return None
        return user_path(self.uri.removeprefix(SQLITE)).absolute()

    @property
    def exists(self) -> bool:
        """False for a SQLite file that opening would have to create."""
        return self.database is None or self.database.exists()

    @property
    def is_server(self) -> bool:
        return self.uri.startswith("http")

    def failure(self, doing: str, error: BaseException) -> TrackingError:
        """A library's error as one line. It may quote the password outside any URI."""
        first = error
        while first.__context__ is not None:
            first = first.__context__
        # The HTTP libraries wrap "Connection refused" in several lines of their own.
        reason = str(first if isinstance(first, ConnectionError) else error).partition("\n")[0]
        text = f"Cannot {doing} tracking.uri={self.uri}: {reason}"
        for found in PASSWORD.finditer(self.uri):
            secret = found[0].removeprefix(found["before"] or found["key"])
            text = text.replace(secret, HIDDEN).replace(unquote(secret), HIDDEN)
        return TrackingError(text)


def redact(text: str) -> str:
    """The text without the password of any URI in it."""
    return PASSWORD.sub(rf"\g<before>\g<key>{HIDDEN}", text)
