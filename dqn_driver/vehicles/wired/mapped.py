"""Episodes on a ROS vehicle that has odometry and a map."""

from collections.abc import Iterator
from dataclasses import replace

from dqn_driver.core.errors import UserError
from dqn_driver.task.gate import Phase
from dqn_driver.task.maps import task_start
from dqn_driver.task.person import Driver
from dqn_driver.task.referee import Ending, Outcome
from dqn_driver.vehicles.episodes import Outage, pause
from dqn_driver.vehicles.wired.attended import AttendedEpisodes
from dqn_driver.vehicles.wired.settings import BY_HAND
from dqn_driver.vehicles.world import Split

RESET_SECONDS = 10.0
# For the odometry of after a reset to have come, and to stand still.
SETTLED_SECONDS = 0.4


class MappedEpisodes(AttendedEpisodes):
    """The car drives on from one episode to the next, until it cannot."""

    _is_stuck = False
    _driver: int = Driver.NOBODY

    def _attempt(self) -> Iterator[None]:
        self._episode += 1
        is_by_hand = self._settings.reset == BY_HAND
        if is_by_hand and (trouble := self._trouble()):
            self._is_stuck = False
            yield from self._hand_back(f"{trouble}. Put it back on the road")
        if not self._bridge.control.is_ready:
            self._bridge.announce(Phase.HOLD)
            yield from self._await_start()
        elif not self._trouble():
            self._driver = Driver.NOBODY
            last = yield from self._drive(0, self._attend)
            is_blinded = not last and self._bridge.control.driver == Driver.NOBODY
            self._is_stuck = (
                last.ending == Ending.STALLED if last else is_blinded and not is_by_hand
            )
        elif not is_by_hand:
            yield from self._reset()

    def _trouble(self) -> str:
        distance = self.roads.distance(*self._fix.pose[:2])
        if distance > self._settings.off_road_distance:
            return f"the car is {distance:.1f} m from the middle of the map's nearest road"
        return "the car has stalled" * self._is_stuck

    def _reset(self) -> Iterator[None]:
        settings = self._settings
        self._bridge.announce(Phase.HOLD)
        yield from self._settle(lambda: True, 0)
        rng = Split.TRAINING.rng(settings.seed, self._episode)
        start = task_start(settings, self.roads, rng)
        if not (yield from pause(RESET_SECONDS, self._bridge.reset(settings.reset, start))):
            raise Outage(f"the reset service {settings.reset} does not answer")
        self._is_stuck = False
        if not (yield from self._settle(lambda: not self._trouble(), SETTLED_SECONDS)):
            raise UserError(
                f"after {settings.reset}, {self._trouble() or 'the car does not stand still'}; "
                f"the map must be in the frame of {settings.odom_topic}"
            )

    def _attend(self, stamp: int, outcome: Outcome) -> Outcome | None:
        """An episode has one driver."""
        control = self._bridge.control
        if outcome.step <= 1:  # the first frame may be ahead of the gate's word
            self._driver = control.driver
        if self._driver == Driver.POLICY and control.driver == Driver.PERSON:
            return replace(outcome, ending=Ending.TAKEOVER)
        drives = control.is_example or control.driver == Driver.POLICY
        return outcome if not outcome.step or (drives and control.driver == self._driver) else None
