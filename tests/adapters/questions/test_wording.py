import pytest

from scenemem.adapters.questions.wording import counted


@pytest.mark.parametrize(
    "phrase",
    [
        "an unidentified object", "an unknown thing", "an uninflated ball", "an umbrella", "an urn",
        "an upright piano", "an hourglass", "a unit", "a utility knife", "a utensil", "a usb stick",
        "a ukulele", "a urinal", "a mug",
    ],
)  # fmt: skip
def test_the_article_goes_by_sound(phrase):
    assert counted(1, phrase.split(" ", 1)[1]) == phrase
