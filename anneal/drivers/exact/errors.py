"""Why a problem can't be enumerated."""

from anneal.errors import InputError, ProblemError


class NotEnumerableError(InputError):
    """The code draws something whose outcomes can't be listed, or its states can't be compared."""


class TooLargeError(NotEnumerableError):
    """There are more states or outcomes than the limit allows."""


class TooManyStatesError(TooLargeError):
    """No one method is to blame."""


class StateChangedError(ProblemError):
    """Some method changed a state that it should only have read."""

    def __init__(self, before: object, after: object) -> None:
        super().__init__(before, after)
        self.before, self.after = before, after

    def __str__(self) -> str:
        return (
            f"a method changed the state {self.before!r:.200} into {self.after!r:.200}, though it "
            "should only read it; anneal.check(problem) finds which"
        )


def continuous(what: str) -> NotEnumerableError:
    return NotEnumerableError(
        f"{what}, and continuous draws can't be enumerated; those that can are integers, choice, "
        "permutation, shuffle and random() < p"
    )
