import os
import signal

# Tests run two at a time, and so do the processes that they start.
os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from serving import serving

import pga
from pga.cli import main
from pga.evaluation.suites import generate_episodes, load_split
from pga.utils.devices import set_thread_count
from pga.worlds import load_environment

# A shell starts background jobs with SIGINT ignored, and child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
set_thread_count(1)


@pytest.fixture(scope="session", autouse=True)
def data_home(tmp_path_factory):
    """Keeps the record of trusted modules out of the user's home."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data_home"))


@pytest.fixture(scope="session")
def standard():
    return load_environment("standard")


@pytest.fixture(scope="session")
def episodes(standard):
    """1,000 episodes of `valid`."""
    return generate_episodes(standard, load_split(standard, "valid"), worlds_each=2)


@pytest.fixture
def bundled():
    return pga.load_agent("mining")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("PGA_API_KEY", raising=False)
    with serving() as running:
        yield running


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs `pga ...` in this process, in an empty directory. Gives the exit code and output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return code, captured.out + captured.err

    return run
