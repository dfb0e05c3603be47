"""Runs anywhere that showdown-unit and pytest are installed: copy it into your own tests."""

from unit import DuelRequest, Outcome, Side, new_duel_id
from unit.mock import VirtualUnit


def test_the_faster_paddle_wins(showdown_unit):
    showdown_unit.press("timer")
    showdown_unit.wait_for("go")
    showdown_unit.press("left", after_ms=214, bounce_us=[300, 800])
    showdown_unit.press("right", after_ms=214.5)

    report = showdown_unit.wait_for_report()

    assert report.reaction_us == {Side.LEFT: 214_000, Side.RIGHT: 214_500}
    assert showdown_unit.throws == [Side.RIGHT]


def test_an_early_press_gets_the_arrow(showdown_unit):
    showdown_unit.arm(DuelRequest(id="my-duel"))
    showdown_unit.press("timer")
    showdown_unit.wait_for("countdown")
    showdown_unit.press("right", after_ms=500)

    assert showdown_unit.wait_for_report().outcome is Outcome.FALSE_START
    assert showdown_unit.status().lit == ("right_arrow",)


def test_two_bots_on_a_config_of_your_own():
    bots = {Side.LEFT: 90_000, Side.RIGHT: 250_000}
    with VirtualUnit(config="referee.min_reaction_ms = 100") as unit:
        assert unit.duel(DuelRequest(id="bots", ghost_us=bots)).loser is Side.LEFT


def test_a_best_of_three_written_for_the_client(showdown_unit):
    async def best_of_three(client):
        winners = []
        while max(map(winners.count, Side)) < 2:
            request = DuelRequest(id=new_duel_id(), start=True, ghost_us={Side.LEFT: 200_000})
            winners.append((await client.duel(request)).winner)
        return winners

    assert showdown_unit.run(best_of_three(showdown_unit.client)) == [Side.LEFT, Side.LEFT]
