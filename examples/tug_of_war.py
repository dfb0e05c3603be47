"""Tug of war: after go, each press pulls the rope your way. A lead of eight wins."""

import asyncio
import sys

from unit import Client, Light, UnitError

LEAD = 8
PULLS = {"left": -1, "right": 1, "timer": 0}


def arrow(rope: int) -> Light:
    return "go" if rope == 0 else "left_arrow" if rope < 0 else "right_arrow"


async def tug_of_war(client: Client) -> str:
    """Returns the side that won."""
    async with client.hold() as panel:
        await panel.show("countdown")
        await asyncio.sleep(2)
        go_us = await panel.show("go", hz=1000)
        rope = 0
        while abs(rope) < LEAD:
            # The stamps leave out any press that was made before go.
            rope += PULLS[(await panel.next_press(since_us=go_us)).button]
            await panel.show(arrow(rope), hz=1000 + 80 * rope)
        await asyncio.sleep(1)
        return "left" if rope < 0 else "right"


if __name__ == "__main__":
    try:
        print(asyncio.run(tug_of_war(Client(*sys.argv[1:]))), "wins")
    except UnitError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
