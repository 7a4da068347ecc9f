"""The one interface to recorded driving: topics, and their messages in order of time."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from dqn_driver.core.errors import UserError

# The topic, the time at which it was recorded in nanoseconds, and the message.
Entry = tuple[str, int, Any]


class Recording(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[str, str] = {}  # each one's type
        self.cut_short: list[Path] = []
        self.car: dict[str, Any] = {}  # the settings of the car that it is likely to be of
        # The topics of cameras beside the forward one, with the steering that leads back from each.
        self.side_cameras: dict[str, float] = {}

    @abstractmethod
    def messages(self, topics: Collection[str], left_out: Counter[str]) -> Iterator[Entry]:
        """Counts any frames that it skips, by their reason."""

    def own(self, name: str) -> str | None:
        """One of this package's topics, under whatever namespace it had."""
        matches = [topic for topic in self.topics if topic.endswith(f"/{name}")]
        return matches[0] if len(matches) == 1 else None

    def choose(
        self, what: str, types: Collection[str], setting: str, wanted: str | None
    ) -> str | None:
        """The topic that `wanted` names, or else the only one of those types, if there is any."""
        fitting = [topic for topic, kind in self.topics.items() if kind in types]
        if wanted:
            named = [topic for topic in fitting if topic == "/" + wanted.lstrip("/")]
            if not named:
                raise self.lacks(f"{what} topic {wanted}")
            return named[0]
        fitting = [topic for topic in fitting if "/dqn/" not in topic]
        if len(fitting) > 1:
            listed = ", ".join(sorted(fitting))
            raise UserError(
                f"bag {self.path} has several {what} topics; choose with {setting}:= from {listed}"
            )
        return fitting[0] if fitting else None

    def lacks(self, what: str) -> UserError:
        listed = ", ".join(f"{topic} ({kind})" for topic, kind in sorted(self.topics.items()))
        return UserError(f"bag {self.path} has no {what}; it has {listed}")
