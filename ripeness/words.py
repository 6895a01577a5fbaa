"""English that agrees with a number or a name."""


def counted(number: int, noun: str) -> str:
    """Such as "1 image" and "1,200 images"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def none_found(crop: str) -> str:
    """A crop is named after its data set, which may be "bananas" as well as "banana"."""
    plural = crop.endswith("s") and not crop.endswith(("ss", "us"))
    return f"No {crop} {'were' if plural else 'was'} found"
