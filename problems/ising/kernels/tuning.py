"""The fitted constants of the spin kernels. Raise a kernel's `version` if one changes its steps."""

# Samplers.

#: With more neighbours than this, listing the chances is slower than an exponential.
MOST_TABULATED_DEGREE = 12
#: A larger model runs as a replica or two. Near Tc, only Swendsen-Wang settles it in few sweeps.
MOST_SITES_IN_LANES = 2**18
#: A larger lattice always lies in strips, since sorting a word for each site takes much memory.
MOST_WORDS_TO_BUNDLE = 2**20
#: A graph runs on bits unless its largest degree is over so many times the mean.
MOST_UNEVEN_DEGREES = 1.6
#: What a sweep on bits costs besides its words, in words.
WORDS_A_SWEEP = 100
#: More replicas than this share their random sites, and fill the lanes.
MOST_REPLICAS_ONE_BY_ONE = 2
#: The sweeps of the heat bath for each Wolff cluster, in the hybrid.
SWEEPS_A_CLUSTER = 4
#: The words of the draws that are read together.
WORDS_A_HISTORY = 2**17

# Layouts.

#: Settling the changes of energy more often would cost more than a narrow type saves.
SHORTEST_STRETCH = 16
#: It pays to keep each replica's fields once a site's weights take this many bytes, plus this share
#: of what they would take if every pair were coupled.
DENSE_BYTES, DENSE_SHARE = 250, 0.25
#: For real weights, from the quickest to the finest. The first leaves int32 room for a stretch.
ROUNDING_BITS = (27, 31)
FEWEST_ENTRIES_TO_ROUND = 4096
#: Warm lanes use so few bits, if that changes a flip's cost by at most this share of T.
COARSE_BITS, COARSEST_STEP = 15, 0.1

# Cores and bundles.

#: A smaller model is solved at once anyway, and is spared the compiling.
FEWEST_SITES_TO_FIT = 256
#: Elimination must take this share of the sites, and stars this share of the rest.
LEAST_ELIMINATED, LEAST_STARS = 0.02, 0.2
#: Bundles take 64 bytes a site, which should fit in the processor's cache.
MOST_SITES_IN_BUNDLES = 50_000
#: Bundles suit weights of at most so many units on average, and a hot end of at most so many.
MOST_MEAN_UNITS, HOTTEST_IN_UNITS = 3, 8

# Landscapes.

#: The sweeps of the quench that shows a landscape, and the most sites for which it fills the lanes.
QUENCH_SWEEPS, MOST_SITES_TO_HOP = 8, 10_000
#: A large model is judged by so many of its entries, and by the sites within so many steps of one.
SAMPLED_ENTRIES, MOST_LOCAL_STEPS = 2**18, 50
#: At this share of the hot end, a spin glass has chosen its valley.
SETTLED = 0.3
#: The share of uphill flips that must still succeed for a temperature to be worth its time.
STIRRING = 0.002
