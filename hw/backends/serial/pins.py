"""Which pins of an Uno or a Nano the firmware can use for what. A0 to A5 are 14 to 19."""

from hw.interface import PinPlan

# The chip's ports. One read of a port takes all of its pins at the same instant.
PORTS = (range(2, 8), range(8, 14), range(14, 20))
FREE_PINS = range(2, 20)
A0 = PORTS[2].start
_SERVO_PINS = (9, 10)
_TONE_PINS = (3, 11)
_BOARD_LED = 13


def arduino_name(pin: int) -> str:
    return f"A{pin - A0}" if pin in PORTS[2] else f"D{pin}"


def input_bit(pin: int) -> int:
    """The pin's bit in its port. D0 and D1 have bits too, but carry the serial line."""
    return 1 << (pin if pin in PORTS[0] else pin - next(p.start for p in PORTS if pin in p))


def problems(plan: PinPlan) -> list[str]:
    """What the firmware would refuse, each with its cure."""
    inputs = [line.pin for line in plan.inputs]
    pins = [*inputs, *(line.pin for line in plan.outputs), *plan.pwm_pins]
    found = [
        f"{arduino_name(pin)} is not a free pin of an Uno or a Nano. Use D2 to D13, or A0 to A5."
        for pin in pins
        if pin not in FREE_PINS
    ]
    found += [
        f"{arduino_name(pin)} is given to two parts. Move one of them."
        for pin in sorted(set(pins))
        if pins.count(pin) > 1
    ]
    if sum(any(pin in port for pin in inputs) for port in PORTS) > 1:
        found.append(
            f"The buttons are on {', '.join(map(arduino_name, inputs))}, which the Arduino cannot "
            "read at one instant. Put them all within D2 to D7, D8 to D12, or A0 to A5."
        )
    if _BOARD_LED in inputs:
        found.append("A button cannot be on D13, where the board's LED pulls it down. Move it.")
    if plan.servo not in (None, *_SERVO_PINS):
        found.append("The Arduino can only time servo pulses on D9 or D10. Move the servo there.")
    if plan.tone not in (None, *_TONE_PINS):
        found.append(
            "The Arduino can only play tones on D3 or D11. Move the buzzer there, "
            'or fit an active one and set buzzer.kind = "active".'
        )
    return found
