import runpy

from numba.core import caching

SOURCE = """
from pga.utils.jit import compiled

@compiled
def add_one(number):
    return number + 1
"""


def test_a_function_compiles_where_no_cache_can_be_written(tmp_path, monkeypatch):
    def refuse_directory(_):
        raise PermissionError("read-only file system")

    (tmp_path / "kernel.py").write_text(SOURCE)
    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse_directory)
    assert runpy.run_path(str(tmp_path / "kernel.py"))["add_one"](1) == 2
    assert not list(tmp_path.rglob("*.nbi"))
