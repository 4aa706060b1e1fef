"""A seating plan: couples sit together, feuds apart, and as many friends as can be together."""

import anneal
from anneal.spaces import Groups


@anneal.compiled
class Seating(anneal.Problem):
    """`couples`, `feuds` and `friends` are pairs of guests. A rule gets the two guests' tables."""

    def __init__(self, guests, tables, seats, couples, feuds, friends):
        self.space = Groups(guests, tables, sizes=seats)
        self.couples = self.space.scopes(couples)
        self.feuds = self.space.scopes(feuds)
        self.friends = self.space.scopes(friends)

    @anneal.cost(each="friends")
    def friends_apart(self, tables, pair):
        return int(tables[0] != tables[1])

    @anneal.constraint(each="couples")
    def couple_apart(self, tables, pair):
        return int(tables[0] != tables[1])

    @anneal.constraint(each="feuds")
    def feud_together(self, tables, pair):
        return int(tables[0] == tables[1])


FRIENDS = {
    "Ada": ["Cleo", "Eli", "Jon"],
    "Ben": ["Dev", "Gus", "Kim"],
    "Cleo": ["Fay", "Hana"],
    "Dev": ["Ivo", "Lea"],
    "Eli": ["Gus", "Jon"],
    "Fay": ["Hana", "Kim"],
    "Gus": ["Ivo"],
    "Hana": ["Lea"],
    "Ivo": ["Kim", "Lea"],
    "Jon": ["Kim"],
    "Kim": [],
    "Lea": [],
}
problem = Seating(
    guests=list(FRIENDS),
    tables=["window", "fireplace", "garden"],
    seats=4,
    couples=[("Ada", "Ben"), ("Cleo", "Dev"), ("Gus", "Hana")],
    feuds=[("Ada", "Fay"), ("Eli", "Kim")],
    friends=[(guest, friend) for guest in FRIENDS for friend in FRIENDS[guest]],
)

if __name__ == "__main__":
    result = anneal.solve(problem, steps=20_000, seed=1)
    print(result)
    for table, guests in result.solution.items():
        print(f"{table}: {', '.join(guests)}")
