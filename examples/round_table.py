"""A problem of one's own in ten lines: seat guests at a round table so that neighbours get on."""

import anneal

AGES = {"Ada": 36, "Ben": 7, "Cleo": 61, "Dev": 29, "Eli": 12, "Fay": 74, "Gus": 45, "Hana": 19}


class Seating(anneal.Problem):
    def initial_state(self, rng):
        return rng.permutation(list(AGES)).tolist()

    def neighbour(self, table, rng):
        i, j = rng.integers(len(table), size=2)
        table = table.copy()
        table[i], table[j] = table[j], table[i]
        return table

    def energy(self, table):
        return sum((AGES[guest] - AGES[table[seat - 1]]) ** 2 for seat, guest in enumerate(table))


problem = Seating()

if __name__ == "__main__":
    result = anneal.solve(problem, seed=1)
    print(result)
    print(result.solution)
