from ripeness.words import counted, none_found


def test_words_agree():
    assert [counted(number, "image") for number in (0, 1, 1200)] == ["0 images", "1 image", "1,200 images"]
    said = [none_found(crop) for crop in ("banana", "bananas", "citrus")]
    assert said == ["No banana was found", "No bananas were found", "No citrus was found"]
