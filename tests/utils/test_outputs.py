import errno
import fcntl

import pytest

from pga import PgaError
from pga.utils.locks import hold_lock
from pga.utils.outputs import open_output


def write_result(directory, kind="a result", **files):
    with open_output(directory, kind) as staging:
        for name, text in files.items():
            (staging / name).write_text(text)


def read_files(directory):
    return {path.name: path.read_text() for path in directory.glob("[!.]*")}


def test_a_result_replaces_the_whole_earlier_one_and_nothing_else(tmp_path):
    (tmp_path / "notes").write_text("mine")
    write_result(tmp_path, first="1", second="1")
    write_result(tmp_path, "another result", third="1")
    write_result(tmp_path, first="2")
    assert read_files(tmp_path) == {"notes": "mine", "first": "2", "third": "1"}


def test_a_file_that_the_user_has_edited_is_not_replaced(tmp_path):
    write_result(tmp_path, first="1", second="1")
    (tmp_path / "second").write_text("edited")
    with pytest.raises(PgaError, match="second is not as pga wrote it"):
        write_result(tmp_path, first="2", second="2")
    assert read_files(tmp_path) == {"first": "1", "second": "edited"}


def test_an_interrupted_result_changes_nothing(tmp_path):
    write_result(tmp_path / "old", first="1")
    for directory in (tmp_path / "old", tmp_path / "new/nested"):
        with pytest.raises(TypeError):
            write_result(directory, first="2", second=None)
    assert read_files(tmp_path / "old") == {"first": "1"}
    assert not (tmp_path / "new").exists()


def test_a_second_writer_is_refused(tmp_path):
    with open_output(tmp_path, "a result") as staging:
        (staging / "first").write_text("1")
        with pytest.raises(PgaError, match="in use by another process"):
            write_result(tmp_path, first="2")
    assert read_files(tmp_path) == {"first": "1"}


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_the_lock_excludes_on_a_file_system_without_flock(tmp_path, monkeypatch, code):
    def refuse_flock(*_):
        raise OSError(code, "not supported")

    monkeypatch.setattr(fcntl, "flock", refuse_flock)
    for _ in range(2):
        with hold_lock(tmp_path / "lock"), pytest.raises(PgaError, match="in use"):
            hold_lock(tmp_path / "lock").__enter__()
