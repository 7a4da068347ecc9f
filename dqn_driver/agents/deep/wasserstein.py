"""What the Wasserstein learners (Metelli et al. 2019) share: whose distribution comes next."""

import numpy as np

from dqn_driver.agents.settings import LearnerSettings
from dqn_driver.policy.beliefs import Belief, best_of


def next_action_weights(
    settings: LearnerSettings, belief: Belief, allowed: np.ndarray | None
) -> np.ndarray:
    """Shaped (batch, 1, actions), to mix each row of the next state's distribution."""
    if settings.posterior_update == "weighted":
        return belief.chance_best(allowed)[:, None]
    if settings.posterior_update == "mean":
        return best_of(belief.mean, allowed)[:, None]
    limit = max(abs(settings.q_min), abs(settings.q_max))
    return best_of(belief.upper(settings.confidence).clip(-limit, limit), allowed)[:, None]
