"""English that agrees with a number or a name."""

import re


def counted(number: int, noun: str) -> str:
    """Such as "1 image" and "1,200 images"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def none_found(crop: str) -> str:
    """A crop is named after its data set, which may be "bananas" as well as "banana"."""
    several = crop.endswith("s") and not crop.endswith(("ss", "us"))
    return f"No {crop} {'were' if several else 'was'} found"


def plural(kind: str) -> str:
    """Of a fruit or a vegetable."""
    if kind.endswith(("s", "garlic", "ginger", "fruit")):
        return kind
    return re.sub(r"(?<=[^aeiou])y$", "ie", kind) + ("es" if kind.endswith(("ato", "ango", "ch")) else "s")


def listed(words: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
