"""What every plugin is: a frozen dataclass whose fields are its settings."""

from typing import ClassVar


class Plugin:
    """The base of each contract. A contract names its `kind`; `register` gives the `name`."""

    kind: ClassVar[str]
    entry_point_group: ClassVar[str]
    name: ClassVar[str] = "custom"
