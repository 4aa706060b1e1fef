import collections
import dataclasses
import gc
import itertools
import logging
import os
import sys
import tempfile
import threading

import networkx as nx
import numpy as np
import scipy.sparse

from anneal.copies import private_copy


def test_a_private_copy_shares_nothing_that_can_be_written():
    @dataclasses.dataclass(slots=True)
    class Part:
        scratch: np.ndarray

    class Mine:
        common = np.zeros(2)

        def fill(self):
            self.buffer[:] = 7

    mine = Mine()
    mine.buffer, mine.part, mine.bound = np.zeros((2, 3)), Part(np.zeros(1)), mine.fill
    mine.column, mine.again = mine.buffer[:, 1], mine.buffer
    mine.graph, mine.matrix = nx.path_graph(3), scipy.sparse.csr_array(np.eye(2))
    mine.lists = collections.defaultdict(lambda: [0], a=[1])
    twin = private_copy(mine)
    twin.bound()
    twin.part.scratch[0] = twin.common[0] = twin.matrix.data[0] = twin.lists["a"][0] = 7
    twin.graph.add_node(7)
    assert twin.column.tolist() == [7, 7] and twin.again is twin.buffer and type(twin) is Mine
    assert not (mine.buffer.any() or mine.part.scratch.any() or Mine.common.any())
    assert (len(mine.graph), mine.matrix[0, 0], mine.lists["a"]) == (3, 1, [1])


def test_it_shares_what_cannot_be_written_or_copied():
    table = np.zeros(3)
    table.flags.writeable = False
    shared = [table, threading.Lock(), sys.stdout, np, len, lambda: 0, logging.getLogger("mine")]
    shared.append(x for x in itertools.count())
    assert all(a is b for a, b in zip(private_copy(shared), shared, strict=True))


def test_a_copy_never_closes_what_the_original_owns():
    class Owner:
        def __init__(self):
            self.log = open(os.devnull, "w")  # noqa: SIM115

        def __del__(self):
            self.log.close()

    with tempfile.NamedTemporaryFile() as file:
        mine = Owner()
        mine.part, mine.file, mine.buffer = Owner(), file, np.zeros(2)
        assert private_copy(mine).buffer is not mine.buffer
        gc.collect()
        assert os.path.exists(file.name) and not (mine.log.closed or mine.part.log.closed)
