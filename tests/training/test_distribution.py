"""Training stays within the worlds and the programs that the user specified."""

import dataclasses

import numpy as np
import pytest
from support import tiny_config

import pga
from pga import PgaError
from pga.core.streams import derive_stream, draw_keys
from pga.evaluation.suites import load_split
from pga.runs.presets import get_default_practice
from pga.training.curriculum import Curriculum
from pga.worlds.mining import environment as mining


def list_terrains(environment, purpose):
    worlds, rows = environment.worlds(500, purpose), np.arange(500)
    worlds.generate(rows, draw_keys(derive_stream("test"), rows))
    return {cell for layout in worlds.layouts(rows) for row in layout["map"] for cell in row}


@pytest.mark.parametrize("purpose", ["practice", "counting"])
def test_a_preset_without_rivers_or_walls_trains_without_them(standard, purpose):
    for preset, expected in (
        (standard, set("~=#")),
        (standard.replace_options({"river_share": 0}), set()),
    ):
        environment = preset.replace_options(get_default_practice("standard", preset.get_options()))
        assert list_terrains(environment, purpose) & set("~=#") == expected


def test_a_run_records_its_wider_distribution_unless_it_has_none(tmp_path):
    def get_practice(**changes):
        return pga.Agent.untrained(tiny_config(tmp_path, **changes).model_dump()).config["practice"]

    assert get_practice()["river_share"] == 0.85
    assert get_practice(practice_worlds=False) == {}
    assert get_practice(practice={"max_walls": 0.1}) == {"max_walls": 0.1}
    with pytest.raises(PgaError, match="did you mean 'max_walls'"):
        pga.train(tiny_config(tmp_path, practice={"max_wall": 0.1}))


def test_the_curriculum_has_no_construct_that_the_programs_lack(standard):
    programs = [each for each in load_split(standard, "train") if "while" not in each.source]
    curriculum = Curriculum(standard, programs, pga.TrainConfig(agent="lstm", total_steps=1))
    assert len(set(curriculum.programs) - set(programs)) > 300
    assert not any("while" in program.source for program in curriculum.programs)


def test_an_item_without_its_actions_is_refused(standard, monkeypatch):
    symbols = standard.vocabulary.symbols | {"item": ("Wood", "Iron", "Gold", "Ruby")}
    vocabulary = dataclasses.replace(standard.vocabulary, symbols=symbols)
    monkeypatch.setattr(mining, "load_vocabulary", lambda _: vocabulary)
    with pytest.raises(PgaError, match=r"`actions` must be .*mine_gold, mine_ruby, place_wood"):
        mining.Mining("standard", "symbols", **standard.get_options())


def test_an_observation_with_fractions_is_refused(standard):
    fields = standard.spaces.split(np.zeros_like(standard.spaces.empty(1)))
    assert standard.spaces.join(fields | {"position": np.array([[1.0, 2.0]])}).sum() == 3
    with pytest.raises(PgaError, match="'position' has values"):
        standard.spaces.join(fields | {"position": np.array([[0.5, 2.0]])})
