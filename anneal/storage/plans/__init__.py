"""A plan is a state of a space, in its labels, as a file holds it: a tidy table, or JSON."""

from anneal.storage.plans.nested import plan_as_json, plan_from_json
from anneal.storage.plans.table import plan_from_table, plan_rows

__all__ = ["plan_as_json", "plan_from_json", "plan_from_table", "plan_rows"]
