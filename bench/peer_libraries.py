"""Other libraries' learners, each with `learn(steps)` and `act(observation)`."""

import numpy as np
import torch
from torch import nn


class Baselines:
    def __init__(self, env, seed, kind, explore_steps=0, noise=0.0, **options):
        import stable_baselines3
        from stable_baselines3.common.noise import NormalActionNoise

        if noise:
            zero = np.zeros(env.action_space.shape)
            options["action_noise"] = NormalActionNoise(zero, zero + noise)
            options["policy_kwargs"] = {"share_features_extractor": True}
        self._model = model = getattr(stable_baselines3, kind)(
            "CnnPolicy", env, seed=seed, **options
        )
        if explore_steps:
            model.exploration_schedule = lambda _: float(
                np.interp(model.num_timesteps, [0, explore_steps], [1, 0.02])
            )

    def learn(self, steps):
        self._model.learn(steps, reset_num_timesteps=False)
        return self._model.num_timesteps

    def act(self, observation):
        action = self._model.predict(observation, deterministic=True)[0]
        return action if action.ndim else int(action)


class RainbowNetwork(nn.Module):
    """Data-efficient Rainbow's two convolutions, then noisy dueling heads."""

    def __init__(self, shape, actions, atoms):
        from tianshou.utils.net.discrete import NoisyLinear

        super().__init__()
        self.trunk = nn.Sequential(
            nn.Conv2d(shape[0], 32, 5, 5),
            nn.ReLU(),
            nn.Conv2d(32, 64, 3, 2),
            nn.ReLU(),
            nn.Flatten(),
        )
        width = self.trunk(torch.zeros(1, *shape)).shape[1]
        self.value, self.advantage = (
            nn.Sequential(NoisyLinear(width, 128, 0.1), nn.ReLU(), NoisyLinear(128, size, 0.1))
            for size in (atoms, actions * atoms)
        )

    def forward(self, observations, state=None, info=None):
        features = self.trunk(torch.as_tensor(observations).float() / 255)
        value = self.value(features)[:, None]
        advantage = self.advantage(features).unflatten(1, (-1, value.shape[2]))
        return (value + advantage - advantage.mean(1, keepdim=True)).softmax(2), state


class Rainbow:
    """Tianshou's."""

    def __init__(self, env, seed, n_steps, gamma, learning_rate, train_freq, values):
        from tianshou.data import Collector, PrioritizedVectorReplayBuffer
        from tianshou.env import DummyVectorEnv
        from tianshou.policy import RainbowPolicy

        torch.manual_seed(seed)
        np.random.seed(seed)
        network = RainbowNetwork(env.observation_space.shape, env.action_space.n, 51)
        optimiser = torch.optim.Adam(network.parameters(), learning_rate, eps=1.5e-4, fused=True)
        self._policy = RainbowPolicy(
            network, optimiser, gamma, 51, *values, n_steps, 100, action_space=env.action_space
        )
        self._buffer = PrioritizedVectorReplayBuffer(50_000, 1, alpha=0.5, beta=0.6)
        env.reset(seed=seed)
        envs = DummyVectorEnv([lambda: env])
        self._collector = Collector(self._policy, envs, self._buffer, exploration_noise=True)
        self._steps, self._train_freq = 0, train_freq

    def learn(self, steps):
        self._policy.train()
        for _ in range(steps // self._train_freq):
            self._policy.set_eps(float(np.interp(self._steps, [0, 2000], [1, 0.01])))
            self._collector.collect(n_step=self._train_freq)
            self._steps += self._train_freq
            if self._steps > 500:
                self._policy.update(32, self._buffer)
        return self._steps

    @torch.no_grad()
    def act(self, observation):
        self._policy.eval()
        chances = self._policy.model(observation[None])[0]
        return int((chances @ self._policy.support).argmax())
