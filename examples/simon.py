"""Simon: the arrows play a tune that grows, and you repeat it on the paddles."""

import asyncio
import random
import sys

from unit import Client, HeldPanel, Light, UnitError

ARROWS: dict[str, Light] = {"left": "left_arrow", "right": "right_arrow"}
PITCHES = {"left": 800, "right": 1600}


async def flash(panel: HeldPanel, side: str, seconds: float) -> int:
    await panel.show(ARROWS[side], hz=PITCHES[side])
    await asyncio.sleep(seconds)
    return await panel.show()


async def simon(client: Client, seed: int | None = None) -> int:
    """Returns the length of the longest tune that was repeated."""
    chance = random.Random(seed)
    tune: list[str] = []
    async with client.hold() as panel:
        while True:
            tune.append(chance.choice(["left", "right"]))
            await asyncio.sleep(0.8)
            for side in tune:
                await asyncio.sleep(0.2)
                ended_us = await flash(panel, side, 0.4)
            for side in tune:
                if (await panel.next_press(since_us=ended_us)).button != side:
                    await panel.show("left_arrow", "right_arrow", hz=250)
                    await asyncio.sleep(1)
                    return len(tune) - 1
                await flash(panel, side, 0.15)


if __name__ == "__main__":
    try:
        print("You repeated", asyncio.run(simon(Client(*sys.argv[1:]))))
    except UnitError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
