import json

import pytest

from pga.evaluation import suites
from pga.utils.cache import load_cached


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr("pga.utils.cache.user_cache_path", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache"


def test_value_is_computed_once_for_each_key():
    assert [load_cached(key, lambda n=n: n) for n, key in enumerate("abab")] == [0, 1, 0, 1]


def test_damaged_entry_is_computed_again(cache_directory):
    load_cached("key", lambda: "old")
    (entry,) = cache_directory.glob("*/*")
    entry.write_bytes(entry.read_bytes()[:-1])
    assert load_cached("key", lambda: "new") == "new"


def test_unwritable_cache_only_costs_time(cache_directory):
    cache_directory.write_text("a file where the directory should be")
    assert [load_cached("key", lambda n=n: n) for n in range(2)] == [0, 1]


def test_cached_split_equals_parsed_split_and_follows_edits(standard, tmp_path):
    for source in "mine(gold)", "if env[Iron] > 1: sell(Iron)":
        (tmp_path / "own.jsonl").write_text(json.dumps({"id": "first", "program": source}))
        expected = suites.parse(source)
        for _ in ("computed", "stored"):
            suites._parse_split.cache_clear()
            (actual,) = suites.load_split(standard, "own", tmp_path)
            assert (actual.code, actual.tree) == (expected.code, expected.tree)
            assert actual.canonical == expected.canonical
