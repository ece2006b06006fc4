"""The names of fields and accounts, and the words for no value, as other programs spell them."""

import re
import unicodedata
from functools import lru_cache

NOTHING = {"null", "none", "nan", "nat", "n/a", "na", "#n/a", "-", "\\n"}
# Beside the spaces, what a web page or a spreadsheet adds unseen.
UNSEEN = "\u200b\u200e\u200f\u2060\ufeff"


@lru_cache(maxsize=1000)
def plain_name(name: str) -> str:
    """`User ID`, `userId` and `user_id` are one name."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def trimmed(name: str) -> str:
    return name.strip().strip(UNSEEN).strip()
