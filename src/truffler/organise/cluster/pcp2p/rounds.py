"""The rounds of a clustering. The result depends on the documents, the start and the seed alone, not on the peers."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from truffler.organise.cluster.pcp2p import term_budget
from truffler.organise.cluster.pcp2p.hash_ring import Numbers
from truffler.organise.cluster.pcp2p.peer_group import PeerGroup

MAX_ROUNDS = 20
SETTLED = 0.02
"""The share of documents that may still move in the last round."""


class Round(NamedTuple):
    before: Numbers
    """Each document's cluster, or -1 if it has none yet."""
    after: Numbers
    budget: term_budget.TermBudget | None
    """None if every cluster was compared."""


def rounds(peer_group: PeerGroup, start: Numbers, probability: float, seed: int = 0) -> Iterator[Round]:
    """`start` has each document's first cluster, or -1. After a round each has one, and no cluster is empty."""
    chance, size = np.random.default_rng(seed), len(start)
    groups, moved, least_step = start, size + 1, 0

    def run(before: Numbers, sample: Numbers) -> tuple[int, Round]:
        peer_group.begin(before)
        step = term_budget.FULL
        if len(sample):
            step = max(least_step, term_budget.least_step(peer_group.audit(sample), len(sample), probability))
        budget = term_budget.LADDER[step] if step < term_budget.FULL else None
        return step, Round(before, _with_none_empty(before, peer_group.assign(budget)), budget)

    for number in range(1, MAX_ROUNDS + 1):
        sample = chance.choice(size, term_budget.sample_size(probability, size), replace=False)
        step, done = peer_group.with_failover(partial(run, groups, sample))
        yield done
        # Late in a run, staying put would pass the test, and the few who should move would never look. So the first
        # round sets a floor.
        if number == 1 and done.budget:
            least_step = step
        groups, moved_before, moved = done.after, moved, int(np.count_nonzero(done.after != groups))
        if moved <= SETTLED * size or moved >= moved_before:
            return


def _with_none_empty(before: Numbers, after: Numbers) -> Numbers:
    """A cluster that all would leave, and none would join, keeps its members."""
    while len(emptied := np.setdiff1d(before[before >= 0], after)):
        after = np.where(np.isin(before, emptied), before, after)
    return after
