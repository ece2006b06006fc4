"""Why a memory is in a context, or is not."""

from enum import StrEnum


class Reason(StrEnum):
    CONSTRAINT = "constraint"
    PINNED = "pinned"
    VITAL = "vital"
    BASIC = "basic"
    MATCH = "match"
    PREFERENCE = "preference"
    NEXT_BEST = "next_best"

    NO_ROOM = "no_room"
    SENSITIVE = "sensitive"
    UNREADABLE = "unreadable"
    NOT_A_MATCH = "not_a_match"

    @property
    def leaves_out(self) -> bool:
        return self in (Reason.NO_ROOM, Reason.SENSITIVE, Reason.UNREADABLE, Reason.NOT_A_MATCH)


IN_WORDS = {
    Reason.CONSTRAINT: "A constraint goes into every context.",
    Reason.PINNED: "It is pinned.",
    Reason.VITAL: "It is about an allergy, a diet, a medicine, a condition or an access need, which may bear on this.",
    Reason.BASIC: "Nearly every request may need the person's name, home and language.",
    Reason.MATCH: "It is among the best matches.",
    Reason.PREFERENCE: "A preference that is given whatever is asked.",
    Reason.NEXT_BEST: "There was room left, and it was the next best.",
    Reason.NO_ROOM: "The budget had no room left for it.",
    Reason.SENSITIVE: "It may be about a sensitive topic that the request does not touch.",
    Reason.UNREADABLE: "It is no match, and the embedder cannot read it to tell whether it is sensitive.",
    Reason.NOT_A_MATCH: "It is not among the best matches, and it is shared or the policy's context_fill is off.",
}
