"""The fitted constants of the spin search. Raise `SpinSearch.version` with any change."""

#: About how long a run with no budget takes in lanes, in seconds.
DEFAULT_SECONDS = 2.0

# Set-up.

#: A set-up of lanes that is shorter than this, in seconds, is made whatever the time limit.
SHORTEST_SET_UP_TO_AVOID = 0.015
#: Elimination needs a time limit of so many times that set-up, and takes a fifth of it.
SET_UPS_TO_ELIMINATE = 15
#: With no set-up there are few sweeps, and each stage costs one more.
HURRIED_STAGES = 8

# Replicas.

#: A lane is used only if it gets this many sweeps, or this many where each has its own price.
FEWEST_SWEEPS, DENSE_SWEEPS = 100, 1000
#: From here a second block costs the search little, and gives a second worker something to do.
SWEEPS_FOR_TWO_BLOCKS = 2000
#: Bundles are used if a time limit has these seconds for their set-up, and then so many sweeps.
BUNDLE_SECONDS, TIMED_BUNDLE_SWEEPS = 0.05, 1000
#: A budget of steps pays for every replica, so one block of bundles and two need these.
COUNTED_BUNDLE_SWEEPS = 2000, 20_000

# Coolings.

#: The sweeps that are enough for replicas that will be recombined, and for each site in bundles.
LOCAL_SWEEPS, BUNDLE_SWEEPS_A_SITE = 1000, 0.4
#: A budget that is x times enough for one cooling gets x to this power of them.
RESTART_EXPONENT, MOST_COOLINGS = 0.7, 200
#: The speed is measured over this share of the first cooling.
PACING_SHARE = 0.05
#: The power of the weights by which the short coolings of bundles are resampled.
GENTLE_SELECTION = 0.2
#: A stage this long, in seconds, hides what the driver does between stages.
STAGE_SECONDS = 4e-4
#: And one of so many sweeps hides the count of energies, where a kernel doesn't keep them.
STAGE_SWEEPS = 60
FEWEST_STAGES, MOST_STAGES = 16, 100
#: The quench that ends a cooling has this many sweeps, but at most this share of it.
QUENCH_SWEEPS, LARGEST_QUENCH = 10, 0.4

# Frozen replicas.

#: The recombinations after each cooling, and the replicas that take part in each.
RECOMBINATIONS, PARENTS = 20, 14
#: When elimination is stuck, this share of the bonds is tied. Their scores get this much noise.
SHARE_TIED, JITTER = 0.05, 0.1
#: The sweeps of the descent that follows a hop's forced flip.
SWEEPS_A_HOP = 2
