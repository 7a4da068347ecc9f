"""What a policy can be told to do at the next junction."""

from enum import IntEnum

from dqn_driver.core.errors import refuse_if


class Turn(IntEnum):
    """The first three have the sign of their steering."""

    LEFT = -1
    STRAIGHT = 0
    RIGHT = 1
    STOP = 2

    @classmethod
    def named(cls, word: str) -> "Turn":
        name = word.strip().upper()
        refuse_if(
            name not in cls.__members__,
            f"a turn is left, straight, right or stop, not {word!r:.40}",
        )
        return cls[name]

    @property
    def word(self) -> str:
        return self.name.lower()
