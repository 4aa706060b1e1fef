"""The `anneal` command. A package adds subcommands through the `anneal.commands` entry points."""

from anneal.cli.app import main
from anneal.cli.delivery import deliver
from anneal.cli.experiment import run_experiment
from anneal.cli.loading import load_object, load_problem, load_schedule
from anneal.cli.reading import Reading
from anneal.cli.terminal import echo, print_json, progress_bar

__all__ = [
    "Reading",
    "deliver",
    "echo",
    "load_object",
    "load_problem",
    "load_schedule",
    "main",
    "print_json",
    "progress_bar",
    "run_experiment",
]
