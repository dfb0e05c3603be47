"""The wait before a countdown: for paddles that are up and quiet, and for the launcher."""

from unit.daemon.activities.stage import Stage
from unit.daemon.desk import Void
from unit.daemon.panel import signals
from unit.daemon.waiting import Deadline
from unit.protocol import DuelRequest, Side

SILENT = "the backend stopped answering"
_QUIET_US = 200_000
_SETTLE_S = 10


async def settle(stage: Stage, request: DuelRequest) -> Void | None:
    """None once the countdown may begin."""
    panel = stage.panel
    await stage.desk.flag_late_doubt()
    if void := stage.over:
        return void
    panel.listener = None
    panel.outputs.show(signals.DARK)
    sides = [side for side in Side if side not in request.ghost_us]
    shown: list[Side] = []
    stale_completes = panel.completes
    with Deadline(_SETTLE_S, panel.wakeup) as deadline:
        while not (void := stage.over):
            if request.launch:
                panel.gate.home()
            held = [side for side in sides if side in panel.held]
            quiet_us = {side: panel.moved_us[side.value] + _QUIET_US for side in sides}
            moving = [side for side in sides if quiet_us[side] > panel.complete_us]
            answered = panel.completes > stale_completes
            if answered and not held and not moving and panel.gate.ready:
                return None
            if deadline.passed:
                if answered and (held or moving):
                    return _unsettled(held, moving)
                panel.fail(SILENT)
                continue
            # A paddle that bounces or chatters would make the arrow flicker with it.
            if (unsettled := [s for s in sides if s in held or s in shown]) != shown:
                panel.outputs.show(signals.held(shown := unsettled))
            if not answered:
                panel.need(0)
            elif moving:
                panel.need(max(quiet_us.values()))
            await panel.wakeup.wait()
    return void


def _unsettled(held: list[Side], moving: list[Side]) -> Void:
    reason, how = ("paddle_noisy", "moving") if moving else ("paddle_held", "down")
    return Void(
        reason,
        f"The {(moving or held)[0]} paddle was still {how} after {_SETTLE_S} seconds. Let go of "
        "it. If nobody is touching it, run: showdown-unit selftest",
    )
