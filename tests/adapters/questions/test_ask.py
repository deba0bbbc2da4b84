import pytest

from scenemem import NotUnderstood
from scenemem.adapters import ask
from tests.adapters.questions.home import VIEWPOINT, agrees, phrasings


@pytest.mark.parametrize("name", ["first"])
def test_phrasings(home, name):
    failures = []
    for question, value, certain in phrasings(name):
        try:
            answer = ask(home, question, viewpoint=VIEWPOINT)
        except NotUnderstood as error:
            failures.append((question, str(error)))
            continue
        if not agrees(answer.value, value) or answer.certain != certain:
            failures.append((question, answer))
    assert not failures
