from tests.bench.fairness_score import Duel, Row, schedule, table


def test_duels_are_scored_against_their_real_gaps():
    right = [Duel(30, "left"), Duel(-5000, "right"), Duel(0, "tie"), Duel(-200, "tie")]
    wrong = [Duel(-1500, "left"), Duel(1, "right"), Duel(0, "left")]
    undecided = [Duel(201, "tie"), Duel(-900, "void")]
    row = Row("gpiod", "busy", 100, right + wrong + undecided)

    assert (row.wrong, row.undecided) == (wrong, undecided)
    assert table([row]).endswith("| gpiod | busy | 100 µs | 9 | 3 | 1,500 µs | 3 | 1 | 2 |")


def test_the_schedule_favours_neither_side_and_reaches_from_ties_to_wide_gaps():
    leads_us = [presses.right_us - presses.left_us for presses in schedule(500)]

    assert sum(lead > 0 for lead in leads_us) == sum(lead < 0 for lead in leads_us) == 225
    for low in (2, 20, 200, 2_000, 20_000):
        assert any(low < lead < 2 * low for lead in leads_us)
        assert any(low < -lead < 2 * low for lead in leads_us)
