"""On-policy learners, and all that one's own needs. Nothing here knows of programs or worlds."""

lazy from pga.nets.optimizers import Adam
lazy from pga.rl.advantages import compute_gae
lazy from pga.rl.algorithm import Algorithm
lazy from pga.rl.minibatches import Minibatch
lazy from pga.rl.ppo import PPO
lazy from pga.rl.rollout import Rollout

__all__ = ["PPO", "Adam", "Algorithm", "Minibatch", "Rollout", "compute_gae"]
