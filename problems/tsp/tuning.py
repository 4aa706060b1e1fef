"""The fitted constants of the TSP search. Raise a `version` with any change."""

# Candidates.

#: Each city's candidates. With one-way distances, half come from each relaxation.
CANDIDATES = 12
#: They are chosen among so many nearest cities, and in a matrix the nearest in so many directions.
NEAREST, DIRECTIONS = 8, 8
#: In space, the nearest in each quadrant count too, and later those in quadrants at these slopes.
SLOPES = (0.58, -0.58)
#: A step takes about so many seconds. This turns a time limit into a budget, to plan by.
STEP_SECONDS = 25e-6
#: The shares of the budget that the Held-Karp ascent may take, and each optional part of a
#: matrix's set-up: the auctions, and the search in more directions.
ASCENT_SHARE, OPTIONAL_SHARE = 0.1, 0.2
#: The ascent's most steps in all, and the steps that a round is worth besides its edges.
ASCENT_STEPS, ROUND_STEPS = 30_000, 4
#: It has so many rounds, or none.
FEWEST_ASCENT_ROUNDS, MOST_ASCENT_ROUNDS = 10, 200
#: One-way distances count as road-like if an assignment sends this share of cities there and back.
ROAD_LIKE = 1 / 3

# Large steps.

#: The hot and the cold end, in units of the mean excess of a likely leg over the best choice.
HOT, COLD = 2, 1 / 8
#: The most 3-opt moves in a Lin-Kernighan chain.
DEPTH = 10
#: A first tour gets a rough descent, in which a move rewrites at most so many cities.
ROUGH_SPAN = 10_000
#: The most steps that a kick walks over candidates between two cuts.
LONGEST_STRIDE = 30
#: About how many cities a step looks at, and from how many a step of a descent searches.
REACH, SEARCHES_A_STEP = 50, 8

# The memetic algorithm.

#: The chance that a new tour passes over a likely leg.
SKIP_CHANCE = 0.2
#: The most tours in a population, and the most cities in all of them.
LARGEST_POPULATION, MOST_CITIES = 400, 2**23
#: The steps for each city that building needs, for about two tours. With fewer, there is none.
LEAST_BUILDING = 0.5
#: The children of a pair of parents, among which one is chosen.
CHILDREN = 30
#: The generations without a replacement after which a population is spent.
PATIENCE = 4


def building_share(n: int) -> float:
    """Return the share of the budget that builds a population. Crossover slows as tours grow."""
    return 0.8 / (1.6 + min(n / 1500, 6))


def stages_for(n: int, seconds: float) -> int:
    """Return the stages of a timed run. The work between two of them grows with the cities."""
    return int(min(max(seconds / (0.002 + n * 2e-7), 5), 200))
