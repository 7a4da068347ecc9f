"""Other libraries' learners, each with `learn(steps)` and `act(observation)`."""

import numpy as np
import torch
from torch import nn


def small_encoder(channels):
    """The same convolutions as ours."""
    sizes = [(channels, 16, 4, 2), (16, 32, 3, 2), (32, 32, 3, 1)]
    layers = [layer for size in sizes for layer in (nn.Conv2d(*size), nn.ReLU())]
    return nn.Sequential(*layers, nn.Flatten())


class Baselines:
    def __init__(self, env, seed, kind, explore_steps=0, **options):
        import stable_baselines3
        from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

        class Small(BaseFeaturesExtractor):
            def __init__(self, space):
                super().__init__(space, 128)
                encoder = small_encoder(space.shape[0])
                width = encoder(torch.zeros(1, *space.shape)).shape[1]
                self.layers = nn.Sequential(
                    encoder, nn.Linear(width, 128), nn.LayerNorm(128), nn.ReLU()
                )

            def forward(self, x):
                return self.layers(x / (x.mean(dim=(2, 3), keepdim=True) + 0.02) - 1)

        if env.observation_space.shape[1] < 36:  # too small for its own network
            options["policy_kwargs"] = {"features_extractor_class": Small, "net_arch": [64]}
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
        return int(self._model.predict(observation, deterministic=True)[0])


class RainbowNetwork(nn.Module):
    """Our convolutions, then noisy dueling heads."""

    def __init__(self, shape, actions, atoms):
        from tianshou.utils.net.discrete import NoisyLinear

        super().__init__()
        self.trunk = small_encoder(shape[0])
        width = self.trunk(torch.zeros(1, *shape)).shape[1]
        self.value, self.advantage = (
            nn.Sequential(NoisyLinear(width, 128, 0.1), nn.ReLU(), NoisyLinear(128, size, 0.1))
            for size in (atoms, actions * atoms)
        )

    def forward(self, observations, state=None, info=None):
        x = torch.as_tensor(observations).float()
        features = self.trunk(x / (x.mean(dim=(2, 3), keepdim=True) + 4) - 1)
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
