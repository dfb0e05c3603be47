"""Throws in MuJoCo, by a model servo that follows the pulses of the real daemon.

Cards are rigid plates with air drag. Real ones bend and glide, so this compares designs and
promises no real throw. MuJoCo works in metres; everything that leaves this module is millimetres.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from math import radians
from random import Random

import mujoco
import numpy as np

from body import layout as at
from body.layout import Layout, Point, polar
from body.parts import drawn, fan
from body.rays import Array
from body.shapes import Span, about, to_mesh
from unit import Side
from unit.config.bodies import BODIES
from unit.config.model import BodyName
from unit.config.template import default_config_text
from unit.mock import VirtualUnit

FAR_ENOUGH = 200
_STEP_S = 0.0002
_SETTLE_MS = 30
_FRAME_MS = 20
_SPEEDING_MS = 40  # how long the servo is given to speed up, and to stop
_BAND = radians(5)  # this far from its goal, the servo pushes with all it has
_ROTOR_KG_M2 = 2e-4  # the motor's inertia as felt at the shaft; an estimate
_PLA_KG_MM3 = 1.24e-6


@cache
def pulses(body: BodyName, loser: Side) -> tuple[int, ...]:
    """The servo's pulse in each millisecond of a duel's throw, from the daemon on mocked GPIO."""
    with VirtualUnit(config=default_config_text(body)) as unit:
        unit.press("timer")
        unit.wait_for("go")
        before = len(unit.pulses)
        unit.press(Side.LEFT if loser is Side.RIGHT else Side.RIGHT, after_ms=200)
        unit.advance(5000)
        sent = unit.pulses[before:]
    widths: list[int] = []
    for pulse, following in pairwise(sent):
        widths += [pulse.high_us] * (round((following.at_us - sent[0].at_us) / 1000) - len(widths))
    return tuple(widths)


@dataclass(frozen=True)
class Prism:
    """A convex outline in x and z, drawn out along y."""

    outline: Sequence[Point]
    y: Span


def _block(x: Span, y: Span, z: Span) -> Prism:
    return Prism([(a, b) for a in x for b in z], y)


@dataclass(frozen=True)
class Design:
    """A launcher as the simulation sees it. A card that touches `below` has come down."""

    body: BodyName
    table_z: float
    shaft_z: float
    deck_z: float
    degrees_per_us: float  # to the right
    moving: Sequence[Prism]
    kilograms: float
    centre: float  # of mass, above the shaft
    inertia_kg_mm2: float  # about that centre
    fixed: Sequence[Prism] = ()
    below: Sequence[Prism] = ()


def fan_design(it: Layout) -> Design:
    side = it.fan_side
    arc = [polar(it.roof, it.fan_degrees * n / 16) for n in range(-16, 17)]
    fixed = [Prism([*arc, side[0], (-side[0][0], side[0][1])], about(0, 2 * at.FAN_Y))]
    fingers = []
    for way in (-1, 1):
        rail = (way * (at.FAN_Y - at.WALL), way * at.FAN_Y)
        fixed.append(_block(about(0, 2 * at.DECK_FLAT), rail, (it.deck_z - 10, it.deck_z)))
        for end in (-1, 1):
            ramp: list[Point] = [(at.DECK_FLAT, it.deck_z), (at.DECK_END, it.deck_z + it.ramp)]
            ramp += [polar(it.roof - 2, fan.RAIL_DEGREES), (at.DECK_FLAT, it.deck_z - 15)]
            fixed.append(Prism([(end * x, z) for x, z in ramp], rail))
        outline = fan.spoke_strip(it, way, it.finger_radii, at.FINGER_THICKNESS)
        fingers.append(Prism(outline, about(0, it.finger_width)))
    arm = to_mesh(drawn(it, "arm"))
    return Design(
        "fan",
        table_z=-at.FEET,
        shaft_z=at.SHAFT_Z,
        deck_z=it.deck_z,
        degrees_per_us=-it.servo.degrees_per_us,
        moving=fingers,
        kilograms=arm.volume * _PLA_KG_MM3,
        centre=arm.center_mass[2] - at.SHAFT_Z,
        inertia_kg_mm2=arm.moment_inertia[1, 1] * _PLA_KG_MM3,
        fixed=fixed,
        below=[
            _block(about(0, 2 * at.BASE_X), about(0, 2 * at.BASE_Y), (0, at.LID_TOP)),
            _block(about(0, 2 * at.HALF_LENGTH), about(0, 2 * at.PADDLE_Y + 5), (0, at.PAD_Z[1])),
        ],
    )


def tray_design(it: Layout) -> Design:
    """The baseline: a 120 by 100 mm tray of 25 g, 35 mm above a shaft that is 70 mm up."""
    return Design(
        "tray",
        table_z=0,
        shaft_z=70,
        deck_z=108,
        degrees_per_us=it.servo.degrees_per_us,
        moving=[_block((-60, 60), (-50, 50), (105, 108))],
        kilograms=0.025,
        centre=33,
        inertia_kg_mm2=0.025 * 120**2 / 12,
    )


@dataclass(frozen=True)
class Conditions:
    """What varies from one throw to the next."""

    loser: Side
    friction: float
    speed: float  # as a share of the servo's rated speed
    cards: tuple[tuple[float, float, float], ...]  # how far off each lies: x, y and degrees

    @classmethod
    def seeded(cls, seed: int) -> "Conditions":
        random = Random(seed)
        cards = tuple(
            (
                random.uniform(-at.CARELESS, at.CARELESS),
                random.uniform(-at.CARELESS, at.CARELESS),
                random.uniform(-3, 3),
            )
            for _ in range(random.randint(1, at.MOST_CARDS))
        )
        loser = random.choice([Side.LEFT, Side.RIGHT])
        return cls(loser, random.uniform(0.2, 0.6), random.uniform(0.7, 1), cards)


def _metres(*millimetres: float) -> str:
    return " ".join(str(value / 1000) for value in millimetres)


def _model(it: Layout, design: Design, conditions: Conditions) -> mujoco.MjModel:
    meshes: list[str] = []

    def geoms(prisms: Iterable[Prism], origin_z: float = 0) -> str:
        first = len(meshes)
        for prism in prisms:
            corners = (_metres(x, y, z - origin_z) for x, z in prism.outline for y in prism.y)
            meshes.append(f'<mesh name="{len(meshes)}" vertex="{" ".join(corners)}"/>')
        return "".join(f'<geom type="mesh" mesh="{n}"/>' for n in range(first, len(meshes)))

    card, servo = it.card, it.servo
    cards = "".join(
        f"""<body pos="{_metres(x, y, design.deck_z + (card.thickness + 0.01) * (n + 0.5))}"
                  euler="0 0 {turn}"><freejoint/>
          <geom type="box" size="{_metres(card.width / 2, card.length / 2, card.thickness / 2)}"
                mass="{card.grams / 1000}" conaffinity="1"/></body>"""
        for n, (x, y, turn) in enumerate(conditions.cards)
    )
    # A motor's torque falls in a line to nothing at its top speed, which is what damping does.
    damping = servo.stall_nm / radians(servo.degrees_per_s * conditions.speed)
    inertia = f"{design.inertia_kg_mm2 / 1e6} " * 3
    world = f"""
        <geom type="plane" size="2 2 1" pos="{_metres(0, 0, design.table_z)}"/>
        {geoms(design.below)}{geoms(design.fixed)}
        <body pos="{_metres(0, 0, design.shaft_z)}">
          <joint axis="0 1 0" armature="{_ROTOR_KG_M2}" damping="{damping}"/>
          <inertial pos="{_metres(0, 0, design.centre)}" mass="{design.kilograms}"
                    diaginertia="{inertia}"/>
          {geoms(design.moving, design.shaft_z)}
        </body>{cards}"""
    return mujoco.MjModel.from_xml_string(f"""<mujoco>
        <option timestep="{_STEP_S}" density="1.2" viscosity="1.8e-5" cone="elliptic"
                integrator="implicitfast"/>
        <default><geom conaffinity="0" friction="{conditions.friction} 0.001 0.0001"
                       solref="0.001 1" solimp="0.99 0.999 0.0001"/></default>
        <asset>{"".join(meshes)}</asset><worldbody>{world}</worldbody></mujoco>""")


@dataclass(frozen=True)
class Throw:
    """Distances are of a card's middle from the unit's, and positive on the loser's side."""

    came_down: list[float | None]  # None: it stayed on the launcher
    ended: list[float]  # when the last one came down
    fastest_m_s: float
    highest: float  # any corner, above the table
    share_of_stall: float
    film: Array  # each millisecond's joint positions, as MuJoCo keeps them


def throw(it: Layout, design: Design, conditions: Conditions, at_least_ms: int = 0) -> Throw:
    """Follows the cards until all are down, and the servo until its pulses end."""
    model = _model(it, design, conditions)
    data = mujoco.MjData(model)
    count, rest_us = len(conditions.cards), BODIES[design.body].launcher.rest_us
    first_card = model.ngeom - count
    ground = set(range(1 + len(design.below)))  # a card that has come down joins these
    down_at: dict[int, int] = {}
    film, speeds, loads, errors = [], [], [], []
    for ms, pulse_us in enumerate([0] * _SETTLE_MS + [*pulses(design.body, conditions.loser)]):
        goal = radians((pulse_us - rest_us) * design.degrees_per_us)
        error = goal - data.qpos[0] if pulse_us else 0
        data.qfrc_applied[0] = drive = it.servo.stall_nm * max(-1, min(1, error / _BAND))
        if len(down_at) < count or ms < at_least_ms:
            mujoco.mj_step(model, data, round(0.001 / _STEP_S))
            film.append(data.qpos.copy())
            speeds.append(data.qvel[1:].copy())
        else:  # the arm alone needs no contacts, and no short steps
            model.opt.timestep = 0.001
            model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
            mujoco.mj_step(model, data)
        loads.append(drive - model.dof_damping[0] * data.qvel[0])
        errors.append(abs(error))
        for pair in data.contact.geom.tolist() if len(down_at) < count else ():
            for card, other in (pair, pair[::-1]):
                if other in ground and card not in ground and card >= first_card:
                    ground.add(card)
                    down_at[card - first_card] = ms

    poses = np.array(film)[:, 1:].reshape(len(film), count, 7)
    speed = np.linalg.norm(np.array(speeds).reshape(len(film), count, 6)[..., :3], axis=-1)
    w, x, y, z = np.moveaxis(poses[..., 3:], -1, 0)
    corner = abs(x * z - w * y) * it.card.width + abs(y * z + w * x) * it.card.length
    toward_loser = poses[..., 0] * (1000 if conditions.loser is Side.RIGHT else -1000)
    return Throw(
        came_down=[
            toward_loser.item(down_at[n], n) if n in down_at else None for n in range(count)
        ],
        ended=toward_loser[-1].tolist(),
        fastest_m_s=speed.max(),
        highest=(poses[..., 2] * 1000 + corner).max() - design.table_z,
        share_of_stall=_steady_load(loads[_SETTLE_MS:], errors[_SETTLE_MS:]) / it.servo.stall_nm,
        film=np.array(film),
    )


def _steady_load(loads: Sequence[float], errors: Sequence[float]) -> float:
    """The most torque at the shaft over any 20 ms, leaving out the swing's start and its stop."""
    arrives = next((ms for ms, error in enumerate(errors) if error < _BAND), len(loads))
    return max(
        abs(sum(loads[start : start + _FRAME_MS])) / _FRAME_MS
        for start in range(_SPEEDING_MS, len(loads) - _FRAME_MS)
        if not arrives - _FRAME_MS < start < arrives + _SPEEDING_MS
    )


@dataclass(frozen=True)
class Figures:
    """What a run of throws came to, over all of its cards."""

    cards: int
    share_far_enough: float
    on_winners_side: int
    never_down: int
    nearest_middle_farthest: tuple[float, ...]
    fastest_m_s: float
    highest: float
    share_of_stall: float

    def misses(self) -> list[str]:
        met = {
            "range": self.share_far_enough >= 0.99,
            "side": self.on_winners_side == 0,
            "speed": self.fastest_m_s <= 2.5,
            "height": self.highest <= 250,
            "torque": self.share_of_stall < 0.5,
        }
        return [name for name, is_met in met.items() if not is_met]


def measure(it: Layout, design: Design, throws: int) -> Figures:
    down: list[float] = []
    cards = wrong_side = 0
    peaks = np.zeros(3)
    for seed in range(throws):
        one = throw(it, design, Conditions.seeded(seed))
        cards += len(one.ended)
        down += [x for x in one.came_down if x is not None]
        places = zip(one.came_down, one.ended, strict=True)
        wrong_side += sum(min(first or 0, last) < 0 for first, last in places)
        peaks = np.maximum(peaks, (one.fastest_m_s, one.highest, one.share_of_stall))
    return Figures(
        cards,
        sum(x >= FAR_ENOUGH for x in down) / cards,
        wrong_side,
        cards - len(down),
        tuple(np.percentile(down, (0, 50, 100)).tolist()) if down else (),
        *peaks.tolist(),
    )
