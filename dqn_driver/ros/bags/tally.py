"""How much of a bag was used, how much was left out, and why."""

from collections import Counter
from pathlib import Path

from dqn_driver.core.errors import UserError

SPARE = "between two decisions"
STUCK = "whose stamp does not advance"
NOT_FORWARDS, NO_COMMAND = "standing or reversing", "with no command"
MAX_REASONS = 20


class Tally:
    def __init__(self, bag: Path) -> None:
        self.used, self.left_out, self.notes, self._bag = 0, Counter[str](), list[str](), bag
        self.side_views = 0

    def leave_out(self, reason: str) -> None:
        is_listed = reason in self.left_out or len(self.left_out) < MAX_REASONS
        self.left_out[reason if is_listed else "for other reasons"] += 1

    def check(self) -> None:
        """Refuses a bag of which nothing could be used, or whose camera's clock mostly stands."""
        if not self.used or self.left_out[STUCK] > self.used + self.left_out[SPARE]:
            raise UserError(f"too little of it can be used. {self}")

    def __str__(self) -> str:
        total = self.used + self.left_out.total()
        reasons = ", ".join(f"{count} {reason}" for reason, count in (+self.left_out).most_common())
        used = f"Bag {self._bag}: used {self.used} of {total} frames"
        used += f", and {self.side_views} from side cameras" * bool(self.side_views)
        return "; ".join([used, *([f"left out {reasons}"] if reasons else []), *self.notes])
