"""The returns and lengths of the episodes that end in each rollout."""

import numpy as np

from pga.core.arrays import Bools, Floats


class EpisodeStatistics:
    """Carries the totals of `env_count` unfinished episodes from one rollout to the next."""

    def __init__(self, env_count: int) -> None:
        self.totals = np.zeros((2, env_count), np.float32)  # return and length

    def record_rollout(self, rewards: Floats, ended: Bools) -> dict[str, float]:
        """Return the means over the episodes that `ended` `[T, N]`, under their usual tags."""
        expected = self.totals.sum(1, np.float64) + np.array([rewards.sum(), rewards.size])
        for step_rewards, continues in zip(rewards, ~ended, strict=True):
            self.totals[0] += step_rewards
            self.totals[1] += 1
            self.totals *= continues
        if not (episode_count := np.count_nonzero(ended)):
            return {}
        mean_return, mean_length = (expected - self.totals.sum(1, np.float64)) / episode_count
        return {"rollout/ep_rew_mean": mean_return, "rollout/ep_len_mean": mean_length}
