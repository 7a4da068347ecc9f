from hypothesis import given
from hypothesis import strategies as st

from dqn_driver.task.decision import Decision
from dqn_driver.task.referee import Outcome
from dqn_driver.training.joiner import StepJoiner


@given(st.permutations([0, 1, 2] * 12), st.sets(st.tuples(st.integers(0, 1), st.integers(0, 10))))
def test_steps_pair_by_stamp_in_any_arrival_order_and_gaps_are_marked(order, dropped):
    joiner, sent, steps = StepJoiner(), [0, 0, 0], []
    for stream in order:
        stamp, sent[stream] = sent[stream], sent[stream] + 1
        parts = ((0, stamp), Decision(0, 0, 0, 0, stamp, False, 0, None, None), Outcome(step=stamp))
        if (stream, stamp) not in dropped:
            (joiner.frames, joiner.decisions, joiner.outcomes)[stream][stamp] = parts[stream]
        steps += joiner.take()
    lost = {stamp for _, stamp in dropped}
    paired = [step and (step[1], step[len(vars(Outcome()))], step[-1]) for step in steps]
    assert paired == [None if stamp in lost else (stamp,) * 3 for stamp in range(12)]
