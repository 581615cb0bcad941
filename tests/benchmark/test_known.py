import pytest

from greenroute.training.datasets import Known, Row, builtin_results
from greenroute.training.known import score_known


@pytest.mark.parametrize(
    ("known", "answer", "score"),
    [
        (Known(any=("Au",)), "The symbol is Au.", 5),
        (Known(any=("Au",)), "Ag, because it is shiny.", 2),
        (Known(any=("Mambéty", "Diop")), "MAMBETY made it", 5),
        (Known(any=("it's",)), "It’s fine", 5),
        (Known(any=("6",)), "It has 16 sides", 2),
        (Known(any=("[::-1]",)), "s[::-1]", 5),
        (Known(any=("땅콩",)), "땅콩이 있나요", 5),
        (Known(all=("a", "b")), "only a", 2),
        (Known(any=("spam",), none=("not spam",)), "It is not  spam.", 2),
        (Known(number=1431752), "That makes 1,431,752.", 5),
        (Known(number=113.4), "First 105. Then tax.\nTotal: $113.40\nEnjoy!", 5),
        (Known(number=3), "Let x be 1. Then 3 follows. So it takes 12 hours.", 2),
        (Known(number=6), "Six.", 5),
        (Known(number=3), "With all three open:\nit takes 12 hours.", 2),
        (Known(number=4), "x = -4", 2),
        (Known(number=4), "I don't know.", 2),
        (Known(number=4), " ", 1),
        (Known(), "anything", None),
        (None, "anything", None),
    ],
)
def test_an_answer_is_scored_by_what_it_states(known, answer, score):
    assert score_known(Row(prompt="?", known=known), answer) == score


def test_known_answers_mostly_agree_with_the_rubric_scores():
    rows = [row for row in builtin_results() if row.known]
    agreed = sum((score_known(row, row.answer) >= 4) == row.acceptable for row in rows)
    assert agreed / len(rows) > 0.85
