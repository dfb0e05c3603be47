from tug_of_war import tug_of_war


def test_the_faster_hand_wins_and_presses_before_go_do_not_count(showdown_unit):
    for press in range(40):
        showdown_unit.press("left", after_ms=100 + 180 * press)
        showdown_unit.press("right", after_ms=2050 + 100 * press)

    assert showdown_unit.run(tug_of_war(showdown_unit.client)) == "right"
    assert showdown_unit.lights[-1] == "right_arrow"
    assert showdown_unit.throws == []
