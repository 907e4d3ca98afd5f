"""Trains Stable-Baselines3's PPO on the subtask env, as it is: python docs/examples/sb3_ppo.py"""

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env


def train(steps: int) -> PPO:
    env = make_vec_env("pga.gym:MiningSubtask-v0", n_envs=16, seed=0, env_kwargs={"centred": True})
    model = PPO(
        "MultiInputPolicy",
        env,
        n_steps=128,
        batch_size=256,
        n_epochs=2,
        learning_rate=1e-3,
        gamma=0.9,
        ent_coef=0.02,
        seed=0,
        verbose=1,
    )
    return model.learn(steps, log_interval=20)


if __name__ == "__main__":
    train(steps=500_000)
