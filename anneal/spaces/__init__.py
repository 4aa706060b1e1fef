"""Ready-made kinds of state: what a state is, its labels and its parts."""

from anneal.spaces.assignment import Assignment
from anneal.spaces.base import Space
from anneal.spaces.box import Box
from anneal.spaces.choices import Choices
from anneal.spaces.groups import Groups
from anneal.spaces.lists import Lists, ListsState
from anneal.spaces.partitions import Partition, Scopes
from anneal.spaces.permutation import Permutation
from anneal.spaces.product import Product
from anneal.spaces.subset import Subset
from anneal.spaces.totals import Totals

__all__ = [
    "Assignment",
    "Box",
    "Choices",
    "Groups",
    "Lists",
    "ListsState",
    "Partition",
    "Permutation",
    "Product",
    "Scopes",
    "Space",
    "Subset",
    "Totals",
]
