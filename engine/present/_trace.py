"""A duel's trace, read as the referee reads it, for a screen to draw."""

import asyncio

from msgspec import Struct

from unit import Client, Side

# A switch has settled this long after its first touch.
_BOUNCE_US = 10_000


class TraceView(Struct, frozen=True, kw_only=True):
    """Times count from the start of the countdown."""

    go_us: int | None
    # The wrong signal that a round of fake-out may give first.
    fake_us: int | None
    # Each is a time, and whether the contact is closed from then on.
    edges: dict[Side, list[tuple[int, bool]]]
    # The moment that counts as each side's press.
    press_us: dict[Side, int | None]
    # For each side that pressed: the times of that first touch and of its bounce.
    bounce_us: dict[Side, list[int]]


async def trace_view(client: Client | None, duel_id: str) -> TraceView | None:
    """None if the unit does not have this trace."""
    text = await client.trace(duel_id) if client else None
    # A chattering paddle makes thousands of rows.
    return None if text is None else await asyncio.to_thread(_read, text)


def _read(text: str) -> TraceView:
    # Most evenings nobody asks, so the server starts without these.
    from unit.referee import first_press_us
    from unit.trace import parse_trace

    trace = parse_trace(text)
    edges = {side: sorted(trace.paddles[side], key=lambda edge: edge[0]) for side in Side}
    presses = {side: first_press_us(trace, side) for side in Side}
    bounces = {
        side: [at for at, _ in edges[side] if us <= at <= us + _BOUNCE_US]
        for side, us in presses.items()
        if us is not None
    }
    return TraceView(
        go_us=trace.go_us, fake_us=trace.fake_us, edges=edges, press_us=presses, bounce_us=bounces
    )
