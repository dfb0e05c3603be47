import asyncio

from simon import simon


def test_two_tunes_right_and_then_a_slip(showdown_unit):
    async def player():
        for length in (1, 2, 3):
            await asyncio.sleep(1.2 + 0.6 * length)
            tune = [light.removesuffix("_arrow") for light in showdown_unit.lights[-length:]]
            for side in tune if length < 3 else ["timer"]:
                showdown_unit.press(side)
                await asyncio.sleep(0.3)

    async def game():
        score, _ = await asyncio.gather(simon(showdown_unit.client, seed=4), player())
        return score

    assert showdown_unit.run(game()) == 2
    assert showdown_unit.sounds[-1] == 250
