"""Costs and constraints: declaring them, reading them from a class, and the recount."""

from anneal.rules.amounts import checked_amount
from anneal.rules.decorators import RuleSpec, constraint, cost
from anneal.rules.explanation import Explanation, Violation
from anneal.rules.reading import has_rules, rules_of, space_of
from anneal.rules.rulebook import Rulebook

__all__ = [
    "Explanation",
    "RuleSpec",
    "Rulebook",
    "Violation",
    "checked_amount",
    "constraint",
    "cost",
    "has_rules",
    "rules_of",
    "space_of",
]
