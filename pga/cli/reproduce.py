"""`pga reproduce`."""

import argparse

from pga.utils.files import expand_user_path
lazy from pga.agent.comparison import ABLATIONS, AGENTS, evaluate_comparison
lazy from pga.cli import training
lazy from pga.cli.next_commands import format_command, format_tensorboard
lazy from pga.utils.devices import choose_device

RESERVED = ("agent", "experiment", "run_dir")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pga reproduce",
        description="Train and evaluate the paper's seven agents and the ablations. "
        "The same command resumes it.",
    )
    parser.add_argument("directory", type=expand_user_path, metavar="DIR", help="where the runs go")
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help="for every run, such as seed=0,1,2,3,4"
    )
    parser.add_argument(
        "--budget", choices=("cpu", "gpu"), default="cpu", help="how long to train (default: cpu)"
    )
    options = parser.parse_intermixed_args(arguments)
    keys = {each.partition("=")[0].lstrip("+") for each in options.overrides}
    for key in keys.intersection(RESERVED):
        parser.error(f"{key}= is the comparison's own; `pga train -m` sweeps over any of yours")

    if options.budget == "gpu" and not keys & {"device", "hydra/launcher"}:
        choose_device("cuda")  # or else every job would fail in turn
    print(f"Watch:     {format_tensorboard(options.directory)}")
    sweeps = []
    for name in (AGENTS, ABLATIONS):
        own = f"experiment=paper/{options.budget}-{name}", f"run_dir={options.directory / name}"
        sweeps.append(training.run(["-m", *own, *options.overrides]))
    evaluate_comparison(options.directory)
    print(f"Compare:   {format_command('compare', options.directory)}")
    for sweep in filter(None, sweeps):
        sweep.raise_failures()
