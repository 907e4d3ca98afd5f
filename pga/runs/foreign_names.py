"""Our setting for each one that Stable-Baselines3 or CleanRL calls something else."""

OUR_SETTINGS = {
    name: ours
    for ours, names in {
        "total_steps": "total_timesteps",
        "env": "env_id",
        "label": "exp_name tb_log_name",
        "run_dir": "tensorboard_log",
        "device": "cuda",
        "rollouts": "capture_video",
        "rollout.worlds": "n_envs num_envs",
        "rollout.horizon": "n_steps num_steps",
        "ppo.lr, and ppo.muon_lr for the hidden layers": "learning_rate lr anneal_lr",
        "ppo.minibatch": "batch_size minibatch_size num_minibatches",
        "ppo.epochs": "n_epochs update_epochs",
        "ppo.clip": "clip_range clip_coef",
        "ppo.entropy, which moves to ppo.final_entropy over the run": "ent_coef",
        "ppo.value_weight": "vf_coef",
        "ppo.gamma": "gamma",
        "ppo.gae_lambda": "gae_lambda",
        "ppo.max_grad_norm": "max_grad_norm",
        "policy.width and policy.depth": "net_arch policy_kwargs",
    }.items()
    for name in names.split()
}
