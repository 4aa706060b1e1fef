"""Bad input is refused with its cause."""

import re

import numpy as np
import pytest
from scipy import sparse

from anneal import InputError
from anneal.spaces import Box, Choices, Groups, Lists, ListsState, Permutation, Product, Subset

NAN, ONE = float("nan"), Subset(2)
FIRST_ONLY = [[1, 0], [1, 0], [1, 1]]

CASES = {
    # Labels.
    "items, unless they are labels, must be a whole number of at least 1": lambda: Subset(0),
    "values is empty": lambda: Choices(3, []),
    "rows: labels must differ, but 'a' is repeated": lambda: Choices((["a", "a"], 2), 2),
    "lists: labels must be a sequence of hashable": lambda: Lists(2, [[1], [2]]),
    "items: the label at [1] is missing": lambda: Permutation(np.array([1, NAN])),
    "not a table of shape (2, 2)": lambda: Permutation(np.eye(2)),
    "a tuple of 3, but a grid is (rows, columns)": lambda: Choices((2, 3, 4), 2),
    "must list the items, and not be a dict": lambda: Permutation("ab").encode({"a": 1, "b": 0}),
    # Pins and masks.
    "unknown item 'c' in fixed; the items are 'a', 'b'": lambda: Subset("ab", fixed={"c": True}),
    "unknown list -1 in fixed; the lists are 0 to 1": lambda: Lists(3, 2, fixed={0: -1}),
    "a grid's cell is (row, column)": lambda: Choices((2, 2), 2, fixed={3: 1}),
    "fixed must be a dict from item to group": lambda: Groups(2, 2, fixed=[0, 1]),
    "pins item 'b' to list 1, which allowed rules out": lambda: Lists(
        "abc", 2, fixed={"b": 1}, allowed=FIRST_ONLY
    ),
    "of shape (2, 3), not (3, 2)": lambda: Choices(2, 3, allowed=FIRST_ONLY),
    "only True and False, but has nan at [0, 1]": lambda: Choices(1, 2, allowed=[[1, NAN]]),
    "allowed must be numbers, in rows of one length": lambda: Choices(2, 2, allowed=[[1], [1, 1]]),
    "allowed leaves cell 'b' no value": lambda: Choices("ab", 1, allowed=[[1], [0]]),
    "with optional=True": lambda: Lists(2, 1, allowed=[[1], [0]]),
    "optional must be True or False": lambda: Lists(2, 1, [True, False]),
    # Sizes.
    "size must be a whole number": lambda: Subset(6, np.array(2.5)),
    "sizes add up to at most 6, but there are 7 items": lambda: Groups(7, 2, 3),
    "sizes add up to at least 8": lambda: Groups(7, 2, (4, 5)),
    "sizes needs one entry for each of 3 groups, but has 2": lambda: Groups(7, 3, [3, 4]),
    "the size of group 'y' must be a whole number": lambda: Groups(7, "xy", [3, 3.5]),
    "size is (least, most), but 3 is more than 2": lambda: Subset(5, (3, 2)),
    "size asks for 6 items, but there are only 5": lambda: Subset(5, 6),
    "fixed puts 2 items in group 0": lambda: Groups(2, 2, 1, fixed={0: 0, 1: 0}),
    "but only 0 are free": lambda: Groups(2, 2, (1, 2), fixed={0: 0, 1: 0}),
    "no room for 1 of the items": lambda: Groups(3, 2, [1, 2], allowed=FIRST_ONLY),
    "left to fill group 1": lambda: Groups(3, 2, {1: 2}, allowed=FIRST_ONLY),
    "fixed chooses 2 items": lambda: Subset(3, 1, fixed={0: True, 1: True}),
    "size needs at least 3": lambda: Subset(3, 3, fixed={0: False}),
    "repeats has nothing for the item 'b'": lambda: Permutation("ab", {"a": 2}),
    "repeats are all 0": lambda: Permutation(2, [0, 0]),
    # Near.
    "pass distances[1:, 1:]": lambda: Lists(3, 2, near=np.ones((4, 4))),
    "from 0 to 2, but has 0.5 at [0, 0]": lambda: Lists(3, 2, near=np.full((3, 2), 0.5)),
    "NaN from item 'b' to item 'a'": lambda: Permutation("ab", near=[[NAN, 1], [NAN, 0]]),
    "near can't be sparse": lambda: Permutation(2, near=sparse.eye(2)),
    # Boxes and products.
    "coordinate 'k' has low=2 and high=1, but low must not": lambda: Box({"k": 2}, 1),
    "high=inf, but the bounds and their difference must be finite": lambda: Box(0, np.inf),
    "no integer lies between": lambda: Box(0.2, 0.8, True),
    "within 2**53": lambda: Box(0, 2**60, True),
    "unknown coordinate 'j' in high": lambda: Box({"k": 0}, {"j": 1}),
    "high needs one entry for each of 2 coordinates": lambda: Box([0, 0], [1, 1, 1]),
    "low needs one number for each coordinate": lambda: Box([(0, 1)], 1),
    "a Box needs low and high, or a list of (low, high) pairs": lambda: Box([0, 1]),
    "at least one coordinate": lambda: Box([], []),
    "Product needs named spaces": Product,
    "the factor x must be a space": lambda: Product(x=[(0, 1)]),
    "can't be called 'size'": lambda: Product(size=ONE),
    "a and b are one object": lambda: Product(a=ONE, b=ONE),
    "give its factors directly": lambda: Product(a=Product(b=ONE)),
    # Parts.
    "'row'; choose from cell, group": lambda: Groups(2, 2).partition("row"),
    "choose from a.cell": lambda: Product(a=ONE).partition("cell"),
    "unknown item 2 in scopes": lambda: ONE.scopes([[0, 2]]),
    "each row of scopes must be a sequence, not 'ab'": lambda: Subset("ab").scopes(["ab"]),
    "space.a.scopes(rows)": lambda: Product(a=ONE).scopes([]),
    "Lists has no totals": lambda: Lists(2, 2).totals([1, 1]),
    "pass its transpose": lambda: ONE.totals(np.ones((2, 5))),
    "needs (3,) or (3, 2)": lambda: Groups(3, 2).totals(np.ones((2, 3))),
    "needs totals x 6, or totals x 3 x 2": lambda: Choices(3, 2).totals(np.ones((1, 2, 3))),
    "finite numbers, but has inf at [1]": lambda: ONE.totals([1, np.inf]),
    "finite numbers, but has nan at [0, 1]": lambda: ONE.totals(sparse.csr_array([[0, NAN]])),
    "weights must hold real numbers": lambda: ONE.totals(["1", "2"]),
    # States and solutions.
    "has shape (2,), not (1,); an array is taken for a state": lambda: ONE.validate(np.ones(1)),
    "from 0 to 1, but has 2 at [1]": lambda: ONE.validate(np.array([0, 2])),
    "the chosen items, has item 1 twice": lambda: ONE.validate([1, 1]),
    "the state has item 'a' once, not twice": lambda: Permutation("ab", 2).validate(
        np.array([0, 1, 1, 1])
    ),
    "the solution lacks 1 of 3 items: 'c'": lambda: Lists("abc", 2).as_state([["a"], ["b"]]),
    "the solution has item 0 twice, not once": lambda: Groups(2, 2).validate([[0, 1], [0]]),
    "the items in group 0 of the solution must be": lambda: Groups(2, 2).validate([0, 1]),
    "the state's sizes must hold whole numbers from 0 to 1": lambda: Lists(2, 1).validate(
        ListsState(np.zeros((1, 1)), np.array([2]))
    ),
    "coordinate 0 must be an integer, not 0.5": lambda: Box(0, 1, True).validate([0.5]),
    "the point must hold finite numbers": lambda: Box(0, 1).validate([NAN]),
    "a: unknown item 5 in the solution": lambda: Product(a=ONE).validate({"a": [5]}),
}


@pytest.mark.parametrize("message", CASES)
def test_the_message_gives_the_cause(message):
    with pytest.raises(InputError, match=re.escape(message)):
        CASES[message]()
