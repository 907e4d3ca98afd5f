"""`pga gpu-check`. It takes the overrides of `pga train`, on top of `experiment=gpu`."""

from omegaconf import DictConfig

from pga.cli.hydra_app import get_values, run_app
from pga.cli.hydra_arguments import parse_arguments
from pga.runs.config import TrainConfig
lazy from pga.training.gpu_check import check_device

NEEDED = 0.99


def main(arguments: list[str]) -> None:
    run_app(
        "train", TrainConfig(), run_job, parse_arguments("train", ["experiment=gpu", *arguments])
    )


def run_job(composed: DictConfig) -> None:
    config = TrainConfig.from_dict(get_values(composed))

    check_device(config, NEEDED)
