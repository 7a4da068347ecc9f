"""The Vehicle interface: its nodes, its clock, its world, its command and whether it is real."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from dqn_driver.core.errors import UserError
from dqn_driver.core.parts import Part
from dqn_driver.core.run_settings import VEHICLE_TOPICS, BagSettings, GraphSettings, WiringSettings
from dqn_driver.core.settings import names
from dqn_driver.policy.observations import observation_of
from dqn_driver.policy.settings import PolicySettings, TeacherSettings
from dqn_driver.task.cars import CARS, CarSettings
from dqn_driver.task.clocks import Clock, LockStep, RealTime
from dqn_driver.task.gate import Gate, Phase, RealGate, SafetySettings
from dqn_driver.task.rewards import CentreLine, Reward
from dqn_driver.task.settings import DrivingSettings, MapSettings, TaskSettings
from dqn_driver.vehicles.commands import CommandMessage, TwistCommand, TwistStampedCommand
from dqn_driver.vehicles.courses import check_course, course_defaults

if TYPE_CHECKING:
    from dqn_driver.vehicles.episodes import Bridge, Episodes
    from dqn_driver.vehicles.world import World

SIMULATOR_DEFAULTS: dict[str, Any] = {"armed": True, "max_speed": 60.0, "max_steering_rate": 0.0}
# Steps are dear and the CPU idle.
REAL_TIME_TRAINING_DEFAULTS = {"updates_per_step": 1.0, "validation_episodes": 12}
# A late frame should not brake a simulated car in mid-episode.
TRAINING_WATCHDOG = 0.5
CAR_IN_A_SIMULATOR = names(CarSettings) - {"car", "wheelbase", "steering_limit"}


class VehicleSettings(
    TeacherSettings, SafetySettings, DrivingSettings, PolicySettings, GraphSettings
):
    pass


class RosGraph(Protocol):
    """A look at what is running."""

    def topics(self, after_seconds: float) -> tuple[set[str], set[str]]:
        """Those that are published, and those that are subscribed to."""

    def service_types(self, after_seconds: float) -> dict[str, str]:
        """Each one's type."""

    def flag(self, node: str, parameter: str) -> bool: ...

    def frame_times(self, topic: str) -> list[tuple[float, float]]:
        """For a few images, the stamp and the time of arrival, in seconds."""


class Vehicle(Part):
    """A real car, behind its own topics. Every other kind says how it differs."""

    settings: Any
    owns: tuple[type | str, ...] = (
        *(CarSettings, MapSettings, TaskSettings, SafetySettings, TeacherSettings, BagSettings),
        "steering_values target_speed sprint_speed pedal_rule max_steering_step odom_axes",
        "speed_steps brake",
        *VEHICLE_TOPICS,
    )
    command: type[CommandMessage] = TwistCommand
    is_car = is_real = True
    is_own = False  # whether this package runs it, and so keeps it apart from everything else
    has_light_world = False  # whether copies of its world may be made, to validate in
    without_map: ClassVar[dict[str, Any]] = {}  # how it trains for a user who gives none

    @property
    def is_refereed(self) -> bool:
        """Whether the referee node runs its `episodes`."""
        return False

    @property
    def has_person(self) -> bool:
        """Whether one may take over at any time, through the safety node."""
        return False

    @property
    def roles(self) -> tuple[str, ...]:
        """Its nodes, besides those of the observation and the policy."""
        return ("referee", "safety") if self.is_refereed else ("safety",)

    @property
    def clock(self) -> Clock:
        settings = self.settings
        return RealTime(settings.period, settings.weights_interval, settings.watchdog)

    @property
    def needs_speed(self) -> bool:
        observation = observation_of(self.settings)
        return self.command.has_pedals or self.settings.speed_input or observation.needs_map

    def gate(self) -> Gate:
        if self.is_real:
            return RealGate(self.settings, self.clock, self.needs_speed)
        phase = Phase.HOLD if self.is_refereed else Phase.DRIVE
        return Gate(self.settings, self.clock, self.needs_speed, phase)

    def reward(self) -> Reward:
        if not self.settings.reward:
            return CentreLine(self.settings)
        from dqn_driver.task.users_reward import UsersReward  # a car need not load Shapely

        return UsersReward(self.settings)

    def episodes(self, bridge: "Bridge") -> "Episodes":
        raise NotImplementedError

    def world(self) -> "World":
        """A simulator of it to drive in this process. The built-in one stands in for the rest."""
        from dqn_driver.vehicles.sim.simulator import Simulator

        return Simulator(self.settings)

    def defaults(self) -> dict[str, Any]:
        settings, car = self.settings, CARS[self.settings.car]
        defaults: dict[str, Any] = car | {"crop_columns": car["camera_width"]}
        defaults |= course_defaults(settings, self.is_own)
        if not self.is_real:
            defaults |= SIMULATOR_DEFAULTS
        if settings.trains and self.clock.coasts:
            defaults |= REAL_TIME_TRAINING_DEFAULTS
            defaults |= {} if self.is_real else {"watchdog": TRAINING_WATCHDOG}
        if settings.period > SafetySettings.watchdog / 2:
            defaults["watchdog"] = max(defaults.get("watchdog", 0), 2 * settings.period)
        if self.is_own or settings.trains:
            from dqn_driver.task.maps import task_defaults  # a car need not load Shapely

            defaults |= task_defaults(settings)
            # A car that is told to crawl has not stalled.
            defaults["stall_speed"] = min(defaults["stall_speed"], settings.max_speed / 2)
        return defaults

    def idle(self) -> set[str]:
        """Settings of its own that would do nothing in this run."""
        settings, idle = self.settings, set() if self.is_real else {"min_familiarity"}
        if not self.clock.coasts:
            idle |= {"watchdog", "require_odometry"}
        if settings.mode == "drive" and not self.is_own:
            idle |= names(TaskSettings, "seed") | CAR_IN_A_SIMULATOR
            if observation_of(settings).needs_map:
                return idle - {"off_road_distance"}
            idle |= set() if settings.turns else names(MapSettings)
        return idle

    def check(self) -> None:
        if self.clock.patience < 1.5 * self.settings.period - 1e-9:
            raise UserError("watchdog must be at least 1.5 periods, or it would stop each step")
        if self.settings.action_size:
            raise UserError(
                "this is a policy for Gymnasium; name its environment, with gym_env:= or --gym-env"
            )
        if (
            self.is_real
            and self.settings.trains
            and not (self.settings.offline or self.is_refereed)
        ):
            raise UserError(
                f"vehicle:={self.settings.vehicle} cannot be reset, so it cannot train; "
                "train in a simulator"
            )
        if self.settings.has_course and (self.is_own or self.settings.trains):
            check_course(self.settings)

    def probe(
        self, given: Mapping[str, Any], look: Callable[[], AbstractContextManager[RosGraph]]
    ) -> dict[str, Any]:
        """Before its nodes start: refuses if it is missing, and finds what `given` leaves open."""
        return {}

    def find_crop(self) -> dict[str, Any]:
        """The crop's settings, for a user who gave none. A car's come with its description."""
        return {}

    def own_map(self) -> dict[str, Any]:
        """The map settings, for a user who gave none."""
        return {}

    def checkups(self) -> dict[str, Callable[[], str]]:
        """Its own, for `doctor`. Each returns what it found, or raises with the remedy."""
        return {}

    def driven_by_hand(self) -> AbstractContextManager[None]:
        """While this lasts, its own keyboard or handset has control."""
        return nullcontext()

    def true_colour_order(self) -> str:
        """Of its images, if that is known whatever their label says."""
        return ""


class SimulatedVehicle(Vehicle):
    """One whose `world` the sim node runs."""

    owns = (*Vehicle.owns, "real_time")
    command: type[CommandMessage] = TwistStampedCommand
    is_real, is_own = False, True

    @property
    def roles(self) -> tuple[str, ...]:
        return ("sim", "safety")

    @property
    def clock(self) -> Clock:
        settings = self.settings
        return (
            super().clock
            if settings.real_time
            else LockStep(settings.period, settings.weights_interval)
        )

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"real_time": self.settings.teacher == "human"}

    def check(self) -> None:
        super().check()
        for topic in () if self.settings.bag else VEHICLE_TOPICS:
            if getattr(self.settings, topic) != getattr(WiringSettings, topic):
                raise UserError(
                    f"{topic} is for another vehicle, and a simulator keeps to its own "
                    "namespace; add vehicle:="
                )


class Recorded(SimulatedVehicle):
    """A bag, which a policy is compared with."""

    def check(self) -> None:
        if self.settings.vector_size or self.settings.action_size:
            raise UserError("this policy does not drive a car by its camera, as a bag would need")


class Playback(Recorded):
    """A bag, in a replay. It has no safety node, so nothing can publish a command."""

    @property
    def roles(self) -> tuple[str, ...]:
        return ("player",)

    def check(self) -> None:
        if self.needs_speed or self.settings.action_size:
            raise UserError(
                "this policy sees the car's speed or place, which a replay does not give it"
            )
