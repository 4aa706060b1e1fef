"""Fit exams into the fewest sittings, so that no student has two at once."""

from itertools import combinations

from matplotlib.figure import Figure

import anneal
from problems import Coloring

ENROLMENTS = [
    ["Algebra", "Analysis", "Mechanics"],
    ["Algebra", "Algorithms", "Logic"],
    ["Analysis", "Statistics", "Economics"],
    ["Mechanics", "Optics", "Astronomy"],
    ["Algorithms", "Databases", "Statistics"],
    ["Logic", "Ethics", "History"],
    ["Economics", "History", "Databases"],
    ["Genetics", "Ecology", "Statistics"],
    ["Genetics", "Ethics", "Algorithms"],
    ["Optics", "Analysis", "Algorithms"],
    ["Astronomy", "Algebra", "Ecology"],
]
BOOKED = {"Algebra": "Monday", "Statistics": "Tuesday", "Ethics": "Wednesday"}

if __name__ == "__main__":
    clashes = [pair for exams in ENROLMENTS for pair in combinations(exams, 2)]
    problem = Coloring.from_edges(clashes, fixed=BOOKED)
    result = anneal.solve(problem, seed=0)
    print(result)

    for sitting in dict.fromkeys([*BOOKED.values(), *result.solution.values()]):
        exams = [exam for exam, when in result.solution.items() if when == sitting]
        name = sitting if sitting in BOOKED.values() else f"Extra sitting {sitting + 1}"
        print(f"{name}: {', '.join(exams)}")

    figure = Figure(figsize=(6, 6), layout="constrained")
    problem.plot(result.best_state, figure.subplots())
    figure.savefig("coloring.png")
