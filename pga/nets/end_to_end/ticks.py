"""Batches the reader's ticks by how many came before them in their episode, not by their time.

Few of an episode's steps are ticks, so T steps then take far fewer than T rounds.
"""

from typing import NamedTuple

import numpy as np

from pga.core.arrays import Bools, Ints


class Round(NamedTuple):
    steps: Ints  # at which its ticks are, as indices into the flattened `[B, T]`
    # What each tick carries on from: a tick of the round before or, in the first round, the memory
    # of one of the B worlds. There, B stands for the blank memory of a new episode.
    sources: Ints


class Plan(NamedTuple):
    rounds: list[Round]
    current: Ints  # [B, T], which state holds: the B memories come first, then each round's ticks


def plan_ticks(starts: Bools, done: Bools) -> Plan:
    """Both are `[B, T]`, and there is a tick wherever either is true."""
    (count, horizon), ticks = starts.shape, starts | done
    at = np.flatnonzero(ticks)
    worlds, opens = at // horizon, starts.ravel()[at]
    heads = opens | (np.diff(worlds, prepend=-1) > 0)
    has_next = ~np.append(heads, True)[1:]

    rounds, states = [], np.zeros(1 + len(at), np.int64)  # of each tick, counted from 1
    members, sources, made = np.flatnonzero(heads), np.where(opens, count, worlds)[heads], count
    while len(members):
        rounds.append(Round(at[members], sources))
        states[1 + members] = np.arange(made, made := made + len(members))
        sources = np.flatnonzero(has_next[members])
        members = members[sources] + 1
    latest = np.maximum.accumulate(ticks.cumsum().reshape(ticks.shape) * ticks, axis=1)
    return Plan(rounds, np.where(latest, states[latest], np.arange(count)[:, None]))
