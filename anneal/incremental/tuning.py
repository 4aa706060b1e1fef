"""The fitted constants of the guided search. Raise the kernel's `version` with any change."""

# Penalty weights.

#: Weights and widths are fitted once in so many sweeps. A short run needs more fittings than that,
#: so the steps between two start from so many, and grow by this share each time.
TUNING_SWEEPS, FEWEST_TUNING_STEPS, TUNING_SHARE = 2, 50, 0.002
#: A rule's gain is so much larger while the search for a first feasible state is stalled.
URGENCY = 4.0
#: In a feasible state, a rule's weights fall by at least this share of its gain.
EASE = 0.5
#: Until a state is feasible, the weights grow by this factor over the second half of a cooling.
HARDENING = 1e8
#: Any other constraint than one on totals weighs so much more for each typical change that it is
#: broken by. That keeps one route from taking over another's stops whenever its weight dips.
CONVEXITY = 1.0
#: A rule's weights rise while more parts than this are broken, shared among all constraints, at the
#: start and the end of a cooling. With 1 at the end, a chain could freeze with one part broken.
TOLERATED = 1.0, 0.5
#: More broken parts than this make them rise no faster.
MOST_COUNTED = 3
#: At the n-th fitting, the gain is the first of each pair, or the second over n if that is less.
RULE_GAIN, PART_GAIN = (0.02, 15.0), (0.05, 30.0)
#: The pull of a part's weight toward its rule's mean, as a share of its gain.
SMOOTHING = 0.3
#: A constraint on a total begins with a margin of this many typical changes.
MARGIN = 1.0

# Temperatures.

#: The share of proposals that are accepted and climb, at the hot and the cold end. It differs by
#: space, since moves that `near` steers succeed more often than blind ones at the same temperature.
RATES = 2e-2, 2e-4
LISTS_RATES = 6e-2, 8e-4
ORDER_RATES = 1.5e-2, 5e-4
CELL_RATES = 6e-3, 1e-4
#: After a stage, the temperature changes by this power of the rate wanted over the rate seen.
FEEDBACK = 0.2
#: The share of the budget for the last descent in a box.
POLISH = 0.15

# Moves. Shares are of the proposals.

LISTS_SHARES = {
    "relocate": 1.0,
    "move string": 30.0,
    "trade strings": 35.0,
    "2-opt": 30.0,
    "trade lists": 0.5,
    "ruin and recreate": 0.7,
}
#: For each of the moves that bring in and leave out optional items.
OPTIONAL_SHARE = 10.0
#: One string in so many goes to any list, and not beside a near item.
ANY_LIST = 32
#: Ruin takes at most so many items, in strings of at most this length, from so many near ones.
MOST_REMOVED, LONGEST_STRING, RUIN_REACH = 15, 10, 20
#: One ruin in so many takes up to so many items, and puts the first in a short or empty list.
FOUNDING, MOST_FOUNDED = 16, 24
#: The places that are tried for each: beside its nearest items, and beside those it is linked to.
NEAR_PLACES, LINKED_PLACES = 6, 16
#: An item is linked to so many that it has lately stood beside, on each side. This share of the
#: moves put it there again.
LINKS, LINKED = 12, 0.5

CELL_SHARES = {"change": 25.0, "swap": 30.0, "chain": 15.0, "repair": 0.5}
RUN_SHARES = {"fill": 15.0, "trade": 60.0, "slide": 25.0}
LONGEST_RUN = 7
#: The share of moves that begin in a broken part, while there is one.
AIMED = 0.3
#: The share of the other moves that make a recent choice again, and of those that involve a second
#: cell, the share in which that does too.
RECALLED, PAIRED = 0.7, 0.5
#: A subset remembers one choice for so many items, and other spaces one for each cell.
ITEMS_A_MEMORY = 16
#: A chain of repairs has at most so many links, each the best of so many edits.
REPAIRS, CANDIDATES = 8, 8

ORDER_SHARES = {"swap": 25.0, "shift": 55.0, "reverse": 5.0, "move block": 15.0}
LONGEST_BLOCK = 5
