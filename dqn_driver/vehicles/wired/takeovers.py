"""Episodes on a ROS vehicle with no map, where a person is the reward."""

from collections.abc import Iterator

from dqn_driver.task.gate import Phase
from dqn_driver.task.referee import Ending
from dqn_driver.task.takeovers import TakeoverReferee
from dqn_driver.vehicles.commands import CommandMessage
from dqn_driver.vehicles.episodes import Bridge
from dqn_driver.vehicles.wired.attended import AttendedEpisodes
from dqn_driver.vehicles.wired.settings import WiredSettings

STEERING_SAMPLES = 100


class TakeoverEpisodes(AttendedEpisodes):
    needs_map = False

    def __init__(self, settings: WiredSettings, bridge: Bridge, kind: CommandMessage) -> None:
        super().__init__(settings, bridge)
        self._referee, self._kind, self._steering = TakeoverReferee(settings), kind, list[float]()

    def _attempt(self) -> Iterator[None]:
        yield from self._await_start()
        self._frames.clear()
        self._bridge.announce(Phase.DRIVE)
        while True:
            self._check_inputs()
            if not self._frames:
                yield
                continue
            (stamp, stack), control = self._frames.popleft(), self._bridge.control
            if control.is_example:
                self._check_lock(control.steering)
            for at, outcome in self._referee.judge(
                stamp, stack.position, stack.frames[-1], control
            ):
                self._report(at, outcome)
                if outcome.ending == Ending.STALLED:
                    yield from self._hand_back("the picture has stopped moving. Free the car")
                    return
            if not control.is_ready:
                return

    def _check_lock(self, steering: float) -> None:
        if len(self._steering) < STEERING_SAMPLES:
            self._steering.append(steering)
            if len(self._steering) == STEERING_SAMPLES and (
                car := self._kind.car_spanning(self._steering)
            ):
                words = " ".join(f"{name}:={value}" for name, value in car.items())
                self._bridge.say(
                    f"You turn more tightly than the policy can. Start again with {words}"
                )
