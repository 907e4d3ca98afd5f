import os
import re
import site
import subprocess
import sys
import venv

from support import ROOT, tiny_overrides


def test_the_wheel_trains_and_evaluates_outside_the_checkout(tmp_path):
    def run(*command):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    pip = sys.executable, "-m", "pip"
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", "dist", ROOT)
    venv.create(tmp_path / "venv", symlinks=True)
    python, pga = tmp_path / "venv/bin/python", tmp_path / "venv/bin/pga"
    run(
        *pip, "--python", python, "install", "--no-deps", "--no-index", *tmp_path.glob("dist/*.whl")
    )
    # Borrow the dependencies. A plain path does not bring the editable install along.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    output = run(pga, "eval", "split=valid", "rollouts=0")
    assert str(packages / "pga/pretrained/mining.pt") in output
    assert f"{pga} eval checkpoint=run" in run(
        pga, "train", "experiment=quick", *tiny_overrides(run_dir="run")
    )
    assert "mine(Gold)" in run(pga, "do", "sell a gold, but mine a gold first")

    # Another item is a change of data, which the kernels that were compiled above must not hide.
    path = packages / "pga/_data/envs/mining/vocabulary.yaml"
    text = path.read_text().replace("[Wood, Iron, Gold]", "[Wood, Iron, Gold, Ruby]")
    path.write_text(re.sub(r"(\w+)_gold,", r"\1_gold, \1_ruby,", text))
    (tmp_path / "ruby.pga").write_text("while is_there[Ruby]: mine(Ruby)\nsell(Ruby)")
    assert re.search(r"completion +100%", run(pga, "eval", "program=ruby.pga", "policy=expert"))
    assert {path.name for path in packages.iterdir() if not path.suffix} == {"pga"}
