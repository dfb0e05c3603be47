"""The maker's commands: the config, its wiring, and the tools, which are in `unit.tools`."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from hw.backends.local.kernel_pwm import overlay_line, pwm_presence
from hw.backends.local.pwm_routing import OVERLAY_FUNCTION
from unit import referee
from unit.cli._options import Command, backend_option, config_option, state_dir_option, unit_options
from unit.cli._terminal import (
    TerminalMaker,
    checks_json,
    handicap_lines,
    milliseconds,
    require_terminal,
    run_stoppable,
    say,
    show_check,
    typed_keys,
    verdict_lines,
)
from unit.config.boot import MODELS, BootConfig, as_this_pi_boots, pwm_overlay_lines, review_boot
from unit.config.edit import default_config_text
from unit.config.header import Layout, parse_arduino_pin, parse_gpio
from unit.config.load import ConfigError, check_config_text, load_config, parse_config, read_config
from unit.config.model import BODIES, BodyName, Config, label
from unit.protocol import Side, UnitError, UnreachableError, Verdict
from unit.support import paths
from unit.support.commands import ANY_PATH, echo_json, json_option, socket_option
from unit.support.files import plain, write_atomically
from unit.tools.calibrate import calibrate, choose_body
from unit.tools.doctor import examine
from unit.tools.fairness import TRIALS, fairness, spare_pin
from unit.tools.loan import (
    Loan,
    NotLentError,
    backend_in_use,
    borrow_pins,
    config_in_use,
    find_daemon,
)
from unit.tools.machine import Machine
from unit.tools.maker import Maker, Show, Shown
from unit.tools.miswired import Mistake
from unit.tools.paddles import paddles
from unit.tools.report import report_text
from unit.tools.selftest import selftest
from unit.tools.wiring import wiring_svg, wiring_text
from unit.trace import read_traces

_JUMPER_MISTAKES = (Mistake.SLOW_INPUT, Mistake.MISSING_JUMPER)
_FREE_THE_PINS = (
    "Or free the pins first, and give them back afterwards:\n"
    "  sudo systemctl stop showdown-unit\n"
    "  sudo systemctl start showdown-unit"
)


@click.group()
def config() -> None:
    """Write or check a config file."""


@config.command()
@click.argument("file", type=ANY_PATH)
@click.option(
    "--body",
    type=click.Choice(list(BODIES), case_sensitive=False),
    help="What the unit is built in. Without it, the launcher keeps still. "
    + " ".join(f"{name}: {body.summary}." for name, body in BODIES.items()),
)
def init(file: Path, body: BodyName | None) -> None:
    """Write a commented config that holds the defaults."""
    # If the folder cannot be made, writing says why.
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
    _write_output(file, default_config_text(body))
    click.echo(f"Wrote {file}. See its wiring with: showdown-unit wiring --config {file}")
    click.echo(f"Before the first throw, run: showdown-unit body --config {file}")


@config.command()
@click.argument("file", type=ANY_PATH, required=False)
@click.option(
    "--boot",
    "boot_path",
    type=ANY_PATH,
    metavar="CONFIG_TXT",
    help="Also check a Pi's boot config, such as /boot/firmware/config.txt, against the config.",
)
@click.option(
    "--model",
    type=click.Choice(list(MODELS), case_sensitive=False),
    help="The Pi that boots from it. Default: this Pi, or on another computer every model.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="With --boot: print what the boot config needs."
)
def check(file: Path | None, boot_path: Path | None, model: str | None, as_json: bool) -> None:
    """Find mistakes in a config: FILE, or else the service's. Needs no hardware."""
    file = file or paths.default_config()
    if file is None:
        raise click.UsageError("Name the file to check.")
    if (model or as_json) and not boot_path:
        raise click.UsageError(f"{'--model' if model else '--json'} goes with --boot.")
    boot = None
    if boot_path:
        boot = BootConfig(boot_path, MODELS[model]) if model else as_this_pi_boots(boot_path)
    text = read_config(file)
    if boot and as_json:
        echo_json(_boot_needs(parse_config(text, str(file)), boot))
        return
    findings = check_config_text(text, boot)
    for finding in findings:
        if not finding.error:
            click.echo(f"Warning: {file}: {finding.message}", err=True)
    if errors := [finding for finding in findings if finding.error]:
        failure = ConfigError(file, errors)
        if boot and any(_passes(text, boot._replace(model=each)) for each in boot.models):
            raise UnitError(f"{failure}\nTo check for your own model alone, name it with --model.")
        raise failure
    checked = f"{file} is"
    if boot:
        models = f"a {boot.model.name}" if boot.model else "every model"
        checked = f"On {models}, {file} and {boot.path} are"
    click.echo(f"{checked} {'usable, with the warnings above' if findings else 'fine'}.")


def _boot_needs(config: Config, boot: BootConfig) -> dict[str, object]:
    """What the installer must know to fit the boot config to the unit."""
    real = config.backend != "mock"
    usable = [pin for pin in config.kernel_pwm_pins if real and pin in OVERLAY_FUNCTION]
    findings = review_boot(config, boot) if real else []
    return {
        "pwm_overlay": overlay_line(usable) if usable else None,
        "pwm_loaded": pwm_presence(usable).present,
        "pwm_overlays_at": sorted((str(at.file), at.number) for at in pwm_overlay_lines(boot)),
        "errors": [finding.message for finding in findings if finding.error],
    }


def _passes(text: str, boot: BootConfig) -> bool:
    return not any(finding.error for finding in check_config_text(text, boot))


@click.command()
@config_option
@backend_option
@click.option("--svg", "svg_path", type=ANY_PATH, metavar="FILE", help="Also draw it.")
@socket_option
def wiring(
    config_path: Path | None,
    backend: str | None,
    svg_path: Path | None,
    socket_path: Path | None,
) -> None:
    """Show which wire goes to which pin, for your config: a Pi's, or for serial an Arduino's."""
    daemon = None
    if config_path is None:
        with suppress(UnreachableError):
            daemon = asyncio.run(find_daemon(socket_path))
    config = load_config(path := config_in_use(config_path, daemon))
    layout = Layout(config, backend or backend_in_use(config, path, daemon))
    ending = "For a drawing with each part's circuit, add --svg FILE."
    if svg_path is not None:
        # A slip such as --svg unit.toml must not cost the config.
        _write_output(svg_path, wiring_svg(layout), replace=svg_path.suffix.lower() == ".svg")
        ending = f"Drew {svg_path}. Open it in a web browser."
    click.echo(f"{wiring_text(layout)}\n\n{ending}")


def _miswire_option(mistakes: Collection[Mistake]) -> Callable[[Command], Command]:
    return click.option(
        "--miswire",
        "mistakes",
        multiple=True,
        metavar="MISTAKE",
        type=click.Choice([mistake.value for mistake in mistakes], case_sensitive=False),
        callback=lambda context, option, names: [Mistake(name) for name in names],
        help=f"Give the simulated unit a mistake; may be repeated. One of: {', '.join(mistakes)}.",
    )


def _run(
    tool: Callable[[Loan, Maker, Show], Awaitable[bool | None]],
    *,
    config_path: Path | None,
    backend: str | None,
    socket_path: Path | None,
    state_dir: Path | None,
    mistakes: Collection[Mistake] = (),
    asks: bool = True,
    as_json: bool = False,
) -> None:
    """Exits 1 if the tool returns False."""

    async def run() -> bool | None:
        async with borrow_pins(
            config_path, backend, socket_path, mistakes, state_dir=state_dir
        ) as loan:
            _introduce(loan, socket_path)
            try:
                with typed_keys(loan.mark_lost) if asks else nullcontext() as keys:
                    maker = TerminalMaker(keys)
                    return await tool(loan, maker, _say_aside if as_json else maker.show)
            except (asyncio.CancelledError, OSError):
                # The hang-up may have come before the keyboard could tell.
                if asks and not sys.stdin.isatty():
                    loan.mark_lost()
                raise

    try:
        if run_stoppable(run()) is False:
            raise SystemExit(1)
    except NotLentError as error:
        raise UnitError(f"{error}\n{_FREE_THE_PINS}") from None


def _say_aside(shown: Shown) -> None:
    """Beside JSON, the maker still needs to be told what to do."""
    if isinstance(shown, str):
        say(shown, err=True)


def _introduce(loan: Loan, socket_path: Path | None) -> None:
    simulated = ", a simulated unit that touches no pin" if loan.simulated else ""
    config = loan.config_path or "the defaults"
    say(f"Backend: {loan.layout.backend}{simulated}. Config: {config}.", err=True)
    if loan.daemon is not None:
        say("The daemon has lent its pins, and takes them back when this ends.", err=True)
    elif socket_path is not None:
        say(f"No daemon answers at {socket_path}, so the pins are taken directly.", err=True)


@click.command("body")
@click.argument("name", required=False, type=click.Choice(list(BODIES), case_sensitive=False))
@_miswire_option([Mistake.REVERSED_SERVO, Mistake.DEAD_SERVO])
@unit_options
def body_command(name: BodyName | None, **options: Any) -> None:
    """Say what the unit is built in, and watch which way its servo turns.

    It makes one slow movement, and then saves the body and its direction.
    """
    require_terminal("Or choose the body in the workshop.")
    _run(partial(choose_body, name=name), **options)


@click.command("selftest")
@click.option("--auto", is_flag=True, help="Only what needs no person.")
@click.option(
    "--servo/--no-servo",
    default=None,
    help="Move the servo, or leave it out. With --auto, a real one moves only if you say so.",
)
@_miswire_option(
    [mistake for mistake in Mistake if mistake not in (*_JUMPER_MISTAKES, Mistake.LATE_PADDLE)]
)
@unit_options
@json_option
def selftest_command(auto: bool, servo: bool | None, as_json: bool, **options: Any) -> None:
    """Try every part, and name each wiring mistake.

    Switches come first, then the lights, the buzzer and the servo. Exits 1 if anything is wrong.
    """
    if as_json and not auto:
        raise click.UsageError("--json asks no questions, so it needs --auto.")
    if not auto:
        require_terminal("For what needs no person: showdown-unit selftest --auto")

    async def tool(loan: Loan, maker: Maker, show: Show) -> bool:
        usually = not auto or bool(loan.simulated) or loan.layout.config.launcher.throw_unattended
        move_servo = usually if servo is None else servo
        if not auto:
            show("Ctrl-C stops at any time.")
        checks = await selftest(loan, None if auto else maker, show, move_servo=move_servo)
        if as_json:
            click.echo(checks_json(checks, backend=loan.layout.backend))
        return all(check.ok for check in checks)

    _run(tool, asks=not auto, as_json=as_json, **options)


@click.command("calibrate")
@unit_options
def calibrate_command(**options: Any) -> None:
    """Set the launcher's rest and both throws by key, and save them."""
    require_terminal("Or set rest_us, left_us and right_us under [launcher] by hand.")
    _run(calibrate, **options)


@click.command("paddles")
@_miswire_option([Mistake.LATE_PADDLE, Mistake.LONG_BOUNCE])
@unit_options
@json_option
def paddles_command(as_json: bool, **options: Any) -> None:
    """Measure whether one paddle closes later than the other.

    You press both with one stick, from each side of the table. It throws nothing. Exits 1 if one
    is later.
    """
    asks = sys.stdin.isatty() and not as_json

    async def tool(loan: Loan, maker: Maker, show: Show) -> bool:
        evenness = await paddles(loan, maker if asks and not loan.simulated else None, show)
        if as_json:
            echo_json(evenness)
        return evenness.later is None

    _run(tool, asks=asks, as_json=as_json, **options)


@click.command("fairness")
@click.option("--pin", metavar="PIN", help="The spare output. Default: a free one, which it names.")
@click.option("--trials", type=click.IntRange(10, 100_000), default=TRIALS, show_default=True)
@click.option("--busy", is_flag=True, help="Keep every core busy meanwhile.")
@click.option("--save", is_flag=True, help="Save the recommended tie window, and do not ask.")
@_miswire_option(_JUMPER_MISTAKES)
@unit_options
@json_option
def fairness_command(
    pin: str | None, trials: int, busy: bool, save: bool, as_json: bool, **options: Any
) -> None:
    """Measure this board's left-right skew, and recommend a tie window.

    A spare output, jumpered through 1 kΩ to each paddle's pin, presses both at once. The launcher
    stays off. Exits 1 if the window in use is narrower than the skew.
    """
    asks = sys.stdin.isatty() and not as_json

    async def tool(loan: Loan, maker: Maker, show: Show) -> bool:
        spare = None if pin is None else _parse_spare(pin, loan.layout)
        person = maker if asks and not loan.simulated else None
        result = await fairness(
            loan, person, show, spare=spare, trials=trials, busy=busy, save=save
        )
        if as_json:
            echo_json({"backend": loan.layout.backend, "busy": busy, **structs.asdict(result)})
        return save or not result.unfair

    _run(tool, asks=asks, as_json=as_json, **options)


def _parse_spare(text: str, layout: Layout) -> int:
    try:
        spare = parse_arduino_pin(text) if layout.on_arduino else parse_gpio(text)
    except ValueError as error:
        raise UnitError(f"--pin: {error}") from None
    for part, taken in layout.pins.items():
        if taken == spare:
            raise UnitError(
                f"--pin: {layout.pin_name(spare)} belongs to the {label(part)}. Choose a free "
                f"one, such as {layout.pin_name(spare_pin(layout))}."
            )
    return spare


@click.command()
@unit_options
@json_option
def doctor(
    config_path: Path | None,
    backend: str | None,
    socket_path: Path | None,
    state_dir: Path | None,
    as_json: bool,
) -> None:
    """Check the machine, the config and the service. Moves nothing.

    Each failure comes with its fix. Exits 1 if there is one.
    """
    checks = asyncio.run(examine(Machine(), config_path, backend, socket_path, state_dir)).checks
    failures = sum(not check.ok for check in checks)
    if as_json:
        click.echo(checks_json(checks))
    else:
        for check in checks:
            show_check(check)
        click.echo()
        if failures:
            say(f"{failures} to put right. Begin at the top: one fault often causes the next.")
        else:
            say("Nothing was found wrong. To try the wiring: showdown-unit selftest")
    if failures:
        raise SystemExit(1)


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@config_option
@socket_option
@state_dir_option
def report(
    file: Path | None, config_path: Path | None, socket_path: Path | None, state_dir: Path | None
) -> None:
    """Write one text file to attach to a bug report. Sends nothing.

    It holds versions, config, doctor's findings, each tool's last result, the recent log and the
    last traces; and no join key, password or player's name.
    """
    path = file or Path(time.strftime("showdown-report-%Y%m%d-%H%M%S.txt"))
    _write_output(path, asyncio.run(report_text(Machine(), config_path, socket_path, state_dir)))
    click.echo(f"Wrote {path}\nIt is plain text: read it, then attach it to your bug report.")


@click.command()
@click.argument("path", metavar="FILE", type=ANY_PATH)
@click.option("--tie-us", type=click.IntRange(0, 60_000_000), help="Use this tie window.")
@json_option
def judge(path: Path, tie_us: int | None, as_json: bool) -> None:
    """Give the verdict for a saved trace, or for each duel in a report, and show why."""
    traces = read_traces(path)
    if not traces:
        click.echo(f"{path} is a report with no duel in it.", err=True)
    for duel_id, trace in traces.items():
        if tie_us is not None:
            trace.settings = structs.replace(trace.settings, tie_us=tie_us)
        verdict = referee.judge(trace)
        if as_json:
            echo_json({"id": plain(duel_id), **structs.asdict(verdict)} if duel_id else verdict)
        else:
            heading = [f"\nDuel {plain(duel_id)}"] if duel_id else []
            click.echo("\n".join([*heading, *_reasons(trace, verdict)]))


def _reasons(trace: referee.Trace, verdict: Verdict) -> list[str]:
    handicap_us = {side: trace.settings.handicap_us(side) for side in Side}
    lines = [*verdict_lines(verdict), *handicap_lines(handicap_us)]
    lines.append(f"Tie window: {trace.settings.tie_us} µs")
    lines.append("From the start of the countdown:")
    go_us = trace.go_us
    go = "never given" if go_us is None else f"at {milliseconds(go_us - trace.countdown_us)}"
    if trace.fake_us is not None:
        lines.append(
            f"  fake  a wrong signal at {milliseconds(trace.fake_us - trace.countdown_us)}"
        )
    return [*lines, f"  go    {go}", *(f"  {side:<5} {_story(trace, side)}" for side in Side)]


def _story(trace: referee.Trace, side: Side) -> str:
    press_us = referee.first_press_us(trace, side)
    edges_us = [at_us for at_us, _ in trace.paddles[side] if at_us >= trace.countdown_us]
    noise = sum(press_us is None or at_us < press_us for at_us in edges_us)
    ignored = f" (edges ignored as noise or release: {noise})" if noise else ""
    if press_us is None:
        return f"not pressed{ignored}"
    blur_us = press_us - referee.earliest_press_us(trace, side, press_us)
    sooner = f", or up to {milliseconds(blur_us)} sooner" if blur_us else ""
    return f"first touched at {milliseconds(press_us - trace.countdown_us)}{sooner}{ignored}"


def _write_output(path: Path, text: str, *, replace: bool = False) -> None:
    try:
        # A file of no bytes holds nothing to lose.
        if not replace and path.exists() and path.stat().st_size:
            raise UnitError(f"{path} exists, and is left as it is. Name a new file.")
        write_atomically(path, text)
    except OSError as error:
        raise UnitError(f"{path}: cannot be written ({error.strerror}). Name another.") from None
