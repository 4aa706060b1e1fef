"""N queens as machine code, with a move that is priced in constant time."""

from typing import NamedTuple

import numpy as np

import anneal


class Board(NamedTuple):
    column: np.ndarray  # of the queen in each row
    rising: np.ndarray  # the number of queens on each diagonal
    falling: np.ndarray


@anneal.compiled
class Queens(anneal.Problem):
    """The energy is the number of pairs that attack each other. A move swaps two columns."""

    lower_bound = 0

    def __init__(self, n):
        self.n = self.sweep_size = n

    def initial_state(self, rng):
        rows, columns = np.arange(self.n), rng.permutation(self.n)
        rising = np.bincount(rows + columns, minlength=2 * self.n)
        falling = np.bincount(rows - columns + self.n, minlength=2 * self.n)
        return Board(columns, rising, falling)

    def energy(self, board):
        pairs = board.rising * (board.rising - 1) + board.falling * (board.falling - 1)
        return pairs.sum() // 2

    def propose(self, board, rng):
        i, j = rng.integers(self.n), rng.integers(self.n)
        return None if i == j else (i, j)

    def delta(self, board, move):
        i, j = move
        a, b, n = board.column[i], board.column[j], self.n
        on_rising = change(board.rising, i + a, j + b, i + b, j + a)
        return on_rising + change(board.falling, n + i - a, n + j - b, n + i - b, n + j - a)

    def apply(self, board, move):
        i, j = move
        a, b = board.column[i], board.column[j]
        for row, old, new in ((i, a, b), (j, b, a)):
            board.column[row] = new
            board.rising[row + old] -= 1
            board.rising[row + new] += 1
            board.falling[self.n + row - old] -= 1
            board.falling[self.n + row - new] += 1

    def decode(self, board):
        return board.column.tolist()


def change(count, old, other_old, new, other_new):
    """The change in pairs when two queens leave two diagonals for two others."""
    gained = count[new] + count[other_new] + (new == other_new)
    lost = count[old] + count[other_old] - 2 - (old == other_old)
    return gained - lost


problem = Queens(100)

if __name__ == "__main__":
    print(anneal.solve(problem, seed=1))
