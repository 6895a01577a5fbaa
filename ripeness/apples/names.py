"""What the class names in people's data sets mean here."""

import re

UNRIPE, RIPE, DEFECTIVE, OTHER = "unripe", "ripe", "defective", "other"
GRADES = (UNRIPE, RIPE, DEFECTIVE)
DEFECT = "defect"
FINDER_CLASSES = ("apple", "damaged_apple")

_SYNONYMS = {
    UNRIPE: ("immature",),
    RIPE: ("mature", "fresh", "healthy", "sound", "good"),
    DEFECTIVE: ("damaged", "rotten", "bruised", "diseased", "bad"),
    OTHER: ("not", "no", "non", "none", "background", "negative"),
}


def grade_name(name: str) -> str:
    """`2_Rotten apples` is `defective`. A name that is none of ours stays as it is."""
    words = " ".join(re.sub(r"apples?|[\W\d_]", " ", name.casefold()).split())
    return next((grade for grade, others in _SYNONYMS.items() if words in (grade, *others)), name)


def is_apple(name: str) -> bool:
    """Whether a box of this class holds a whole apple, rather than a mark on one or something else."""
    grade = grade_name(name)
    called_apple = bool(re.search(r"(?<!pine)apples?[\W\d_]*$", name.casefold()))
    return grade in GRADES or (grade != OTHER and called_apple)
