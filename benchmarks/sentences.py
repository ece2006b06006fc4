"""Made-up memories and questions, the same in every run. They are for timing and say nothing about quality."""

import random
from itertools import product

WHO = ("Her sister", "His manager", "The landlord", "A neighbour", "Their son", "The dentist", "An old friend", "She")
DOES = ("ordered", "returned", "repaired", "borrowed", "sold", "asked about", "paid for", "lost", "insured", "painted")
WHAT = ("bicycle", "piano", "tent", "camera", "sofa", "kayak", "laptop", "telescope", "oven", "guitar", "van", "desk")
SORT = ("second-hand", "blue", "folding", "expensive", "small", "vintage", "spare", "heavy", "new", "broken")
WHERE = ("Leeds", "Porto", "Osaka", "Austin", "Accra", "Graz", "Quito", "Pune", "Bergen", "Tunis", "Cork", "Busan")
WHEN = ("last spring", "two years ago", "on Friday", "during the move", "after the wedding", "in March", "this week")


def memories(count: int) -> list[str]:
    """No two alike, so that no save is folded into an earlier one."""
    chosen = random.Random(0).sample(list(product(WHO, DOES, SORT, WHAT, WHERE, WHEN)), count)
    return [f"{who} {does} the {sort} {what} in {where} {when}." for who, does, sort, what, where, when in chosen]


def questions(count: int) -> list[str]:
    chosen = random.Random(0).sample(list(product(DOES, SORT, WHAT, WHERE)), count)
    return [f"Who {does} the {sort} {what} in {where}?" for does, sort, what, where in chosen]
