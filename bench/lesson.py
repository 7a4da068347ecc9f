"""A scripted person teaching in lock step, with no ROS: the quick way to compare recipes."""

import sys
from contextlib import closing
from pathlib import Path

import numpy as np

from dqn_driver.agents.steps import step_record
from dqn_driver.policy.actor import Advice, WeightsMetadata
from dqn_driver.policy.pilot import Pilot
from dqn_driver.task.actions import Command, hold_speed
from dqn_driver.task.decision import Stage
from dqn_driver.task.person import Control, Driver
from dqn_driver.task.takeovers import TakeoverReferee
from dqn_driver.training.config import Config, vehicle_of
from dqn_driver.training.request import Request
from dqn_driver.training.trainer import Trainer

TESTS = Path(__file__).parents[1] / "test"
sys.path.append(str(TESTS))
from scripted_person import LOST, ScriptedPerson  # noqa: E402

LAPS = 5


def lesson(place: dict, learning: dict, first_seconds: float, seconds: float) -> tuple:
    """Until five laps are unaided, or for `seconds`. Returns the policy, and how it went."""
    request = Request("train", {"vehicle": "ackermann", "car": place["car"], **learning})
    request.suggest({"reward": "takeovers"})
    request.add_policy()
    config, car = request.config(), Config(**place)
    trainer, referee, rng = (
        Trainer(config),
        TakeoverReferee(config),
        np.random.default_rng(car.seed),
    )
    pilot, waiting, unaided, sent = Pilot(config, trainer.policy().network()), {}, 0.0, 0.0
    with closing(vehicle_of(car).world()) as world:
        roads, speed = world.roads, config.target_speed
        person, state, taught = ScriptedPerson(roads, car, rng, first_seconds), None, 0
        astray = []
        for step in range(round(seconds / config.period)):
            if not state or state.collided or roads.distance(*state.pose[:2]) > LOST * roads.width:
                person.takeovers += not person.drives
                state = world.place(
                    roads.random_start(rng, 1, "forwards"), np.random.default_rng(0)
                )
                person.start(state.pose)
                pilot.reset()
            if step % config.weights_interval == 0:
                pilot.actor.use(trainer.policy().network(), WeightsMetadata(stage=Stage.LEARNING))
            hands = person.steering(state, config.period)
            advice = None if hands is None else Advice(hands, speed, True)
            decision = pilot.act(image := world.render(), advice=advice)
            frame = pilot.stack.frames[-1]
            waiting[step] = decision, frame, pilot.observation.view(image)
            driver = Driver.PERSON if advice else Driver.POLICY
            control = Control(driver, True, decision.steering, speed)
            for at, outcome in referee.judge(step, pilot.stack.position, frame, control):
                trainer.remember(np.array([step_record(outcome, *waiting.pop(at))], trainer.dtype))
            while trainer.updates_owed:
                trainer.update()
            # The policy's command comes a period late, as it may in real time.
            steering, sent = sent if hands is None else hands, decision.steering
            state = world.advance(Command(hold_speed(steering, speed, state.speed), speed))
            unaided = 0.0 if advice else unaided + state.speed * config.period
            taught += bool(advice)
            astray += [] if advice else [roads.distance(*state.pose[:2]) / roads.width]
            if unaided > LAPS * roads.length:
                break
    return trainer.policy(), {
        "seconds": round((step + 1) * config.period),
        "taught_seconds": round(taught * config.period),
        "takeovers": person.takeovers,
        "off_centre_percent": round(100 * float(np.sqrt(np.mean(np.square(astray or 0)))), 1),
        "laps": round(unaided / roads.length, 1),
    }
