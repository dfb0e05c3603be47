"""The workshop's server, as a phone meets it."""

import asyncio
import contextlib
import io
import json
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus

from engine.paths import simulated_config, workshop_dir
from engine.web.invitation import JoinKey
from engine.web.workshop import _app
from engine.web.workshop._logins import LONGEST_S, RELOAD_S, UNUSED_S, Password
from engine.web.workshop._workshop import Workshop
from tests.tools.makers import pulses
from tests.web.served import PASSWORD, PATIENCE_S, Site, give_password, served_workshop
from unit import Code, Finished, State, StatusChanged
from unit.config.load import load_config
from unit.tools.miswired import MiswiredUnit

FILES = ("wiring.svg", "card.svg", "report.txt", "backup.zip")
PROGRAM = Path(sys.executable).with_name("showdown")


@pytest.fixture
async def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(_app, "SILENCE_S", PATIENCE_S)
    async with served_workshop(tmp_path / "table") as shop:
        yield shop


@pytest.fixture
async def phone(shop):
    return await shop.greet({"password": PASSWORD})


@pytest.fixture
def opened(mocker):
    """The simulated unit that a tool has opened, to look at its pins."""
    spy = mocker.spy(MiswiredUnit, "open")
    return lambda: spy.call_args.args[0]


async def until_status(client, wanted):
    async with asyncio.timeout(PATIENCE_S):
        async for event in client.watch():
            if isinstance(event, StatusChanged) and wanted(event.status):
                return


async def fetch(shop, phone, name, body=None, **headers):
    return await shop.get(phone.welcome["files"] + name, body, **headers)


async def returns(shop, phone):
    return await shop.greet({"token": phone.welcome["token"]})


async def test_the_players_key_opens_nothing(shop):
    key = JoinKey(shop.state_dir).read()

    for hello in ({"password": key}, {"token": key}, {"key": key}, {}, {"do": "doctor"}):
        assert (await shop.greet(hello)).goodbye
    for name, body in [*((name, None) for name in (*FILES, "kept/1")), ("restore", b"")]:
        reply = await shop.get(f"/files/{key}/{name}", body, Authorization=f"Bearer {key}")
        assert reply.status == 403


async def test_the_tables_own_page_may_not_call_the_workshop(shop, phone):
    table = f"http://127.0.0.1:{shop.port - 1}"
    with pytest.raises(InvalidStatus, match="403"):
        await shop.connect(origin=table)
    assert (await fetch(shop, phone, "restore", b"", Origin=table)).status == 403


async def test_with_no_password_it_is_shut_and_says_how_to_set_one(shop, phone):
    (workshop_dir(shop.state_dir) / "password.json").unlink()

    assert "showdown.txt" in json.loads((await shop.get("/shut.json")).body)["shut"]
    assert "shut" in (await shop.greet({"password": ""})).goodbye
    assert (await phone.hear("goodbye"))["denied"]


async def test_guesses_are_slowed_also_when_they_come_together(shop):
    guesses = await asyncio.gather(*(shop.greet({"password": f"guess {n}"}) for n in range(6)))
    assert sorted(guess.goodbye[:8] for guess in guesses) == ["That is "] * 3 + ["Too many"] * 3

    shop.now += 1
    await shop.greet({"password": "one more"})
    assert "Wait 2 s" in (await shop.greet({"password": PASSWORD})).goodbye
    shop.now += 2
    assert (await shop.greet({"password": PASSWORD})).welcome


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
async def test_a_guest_who_keeps_guessing_slows_only_their_own_phone(shop):
    async def guest(password):
        return await shop.greet({"password": password}, local_addr=("127.0.0.2", 0))

    for _ in range(4):
        await guest("a wrong guess")
    assert (await shop.greet({"password": PASSWORD})).welcome
    assert "Too many" in (await guest(PASSWORD)).goodbye

    Password(workshop_dir(shop.state_dir)).set("another password")
    assert (await guest("another password")).welcome


async def test_a_login_ends_when_unused_although_the_page_stays_open(shop, phone):
    shop.now += UNUSED_S - 1
    await phone.socket.send("here")
    returning = await returns(shop, phone)
    shop.now += 1

    assert (await fetch(shop, returning, "card.svg")).status == 403
    assert (await phone.hear("goodbye"))["denied"]
    assert not shop.logins.remembers


async def test_a_login_in_use_ends_too(shop, phone):
    for shop.now in range(0, LONGEST_S, 600):
        await phone.does("overview")
    shop.now = LONGEST_S
    assert (await phone.hear("goodbye"))["denied"]


@pytest.mark.parametrize("how", ["logout", "new password", "tab closed"])
async def test_what_ends_a_login(shop, phone, how):
    if how == "logout":
        await phone.reply("logout")
    elif how == "tab closed":
        await shop.get("/leaving", b"", Authorization=f"Bearer {phone.welcome['token']}")
        shop.now += RELOAD_S
    else:
        Password(workshop_dir(shop.state_dir)).set("another password")

    assert (await returns(shop, phone)).goodbye


async def test_a_login_outlasts_a_reload(shop, phone):
    await shop.get("/leaving", b"", Authorization=f"Bearer {phone.welcome['token']}")
    reloaded = await returns(shop, phone)
    await reloaded.does("overview")
    shop.now += RELOAD_S

    await reloaded.does("overview")


async def test_the_findings_the_files_and_a_new_key(shop, phone):
    old_key = (await phone.does("invite"))["key"]
    key = (await phone.does("invite", new_key=True))["key"]
    wiring, card, report, backup = [(await fetch(shop, phone, name)).body for name in FILES]

    assert {"config", "daemon"} <= {check["name"] for check in await phone.does("doctor")}
    assert old_key != key == JoinKey(shop.state_dir).read()
    assert b"left paddle" in wiring
    assert (key.encode() in card, key.encode() in report) == (True, False)
    assert report.startswith(b"Showdown Unit report")
    assert "unit.toml" in zipfile.ZipFile(io.BytesIO(backup)).namelist()


@pytest.mark.parametrize(("host", "warned"), [("127.0.0.1", True), ("0.0.0.0", False)])
async def test_the_card_comes_with_a_warning_if_no_phone_can_reach_the_table(shop, host, warned):
    with socket.create_server((host, 0)) as table:
        workshop = Workshop(shop.client, shop.state_dir, table.getsockname()[1])
        assert ("--host 0.0.0.0" in ((await workshop.invite()).warning or "")) is warned


async def test_the_units_own_mute_is_shown_and_can_be_cleared(shop, phone):
    await shop.client.set(quiet=True)
    assert (await phone.does("overview"))["muted"]
    await phone.does("unmute")
    assert not (await shop.client.status()).quiet


async def test_switches_show_live_and_the_timer_button_starts_no_duel(shop, phone):
    await phone.does("miswire", mistakes=["swapped-paddles", "stuck-switch"])
    await phone.does("start", tool="switches")
    await phone.until(lambda: phone.job["pressed"] == ["right_paddle"])
    await phone.send({"id": 0, "do": "press", "button": "timer"})
    await phone.until(lambda: phone.job["pressed"] == ["right_paddle", "timer_button"])
    await phone.send({"id": 0, "do": "stop"})
    await phone.until(lambda: not phone.job["running"])

    assert ((await shop.client.status()).state, await shop.client.recent()) == (State.IDLE, [])


async def test_a_second_phone_is_told_that_the_pins_are_taken(shop, phone):
    await phone.does("start", tool="selftest")
    await phone.question("ready")
    other = await returns(shop, phone)
    await other.does("start", tool="calibrate")
    await other.until(lambda: not other.job["running"])

    assert "busy" in other.job["remark"]


async def test_a_second_tap_does_not_answer_the_next_question(phone):
    await phone.does("start", tool="selftest")
    first = await phone.question("ready")
    await phone.does("answer", number=first["number"], key="Enter")
    second = await phone.question("press_left_paddle")
    await phone.does("answer", number=first["number"], key="Enter")
    await phone.refresh()

    assert phone.job["question"] == second


@pytest.mark.parametrize("how", ["drops off", "login ends"])
async def test_the_servo_waits_for_the_button_and_a_phone_that_goes_frees_the_pins(
    shop, phone, opened, how
):
    await phone.does("start", tool="calibrate")
    await phone.answers("hands_clear", "y")
    await phone.question("show_presence")
    assert not any(pulse.on for pulse in pulses(opened()))
    await phone.does("press", button="timer")
    await phone.question("adjust")
    assert any(pulse.on for pulse in pulses(opened()))

    if how == "drops off":
        phone.socket.transport.abort()
    else:
        shop.now += UNUSED_S
    await until_status(shop.client, lambda status: status.state is State.IDLE)

    assert opened().active == {}


@pytest.mark.parametrize("silent", [True, False])
async def test_the_press_that_a_silent_phone_asked_for_throws_nothing(shop, monkeypatch, silent):
    monkeypatch.setattr(_app, "SILENCE_S", 2 if silent else PATIENCE_S)
    phone = await shop.greet({"password": PASSWORD})
    await phone.does("start", tool="switches")
    await until_status(shop.client, lambda status: status.state is State.MAINTENANCE)
    if not silent:
        await phone.does("stop")
    await until_status(shop.client, lambda status: status.state is State.IDLE)

    await shop.client.press("timer")
    await until_status(shop.client, lambda status: status.state is State.GO)
    async with contextlib.aclosing(shop.client.watch()) as events:
        await anext(events)
        await shop.client.press("left")
        report = await anext(each.report async for each in events if isinstance(each, Finished))

    codes = [notice.code for notice in report.notices]
    assert (report.thrown, Code.WITHHELD_TOOL_LOST in codes) == (not silent, silent)


async def test_a_calibration_that_is_stopped_can_still_be_saved(shop, phone):
    await phone.does("start", tool="calibrate")
    await phone.answers("hands_clear", "y")
    await phone.question("show_presence")
    await phone.does("press", button="timer")
    await phone.question("adjust")
    await phone.does("stop")

    assert (phone.job["running"], phone.job["positions"]["pulses_us"]["rest"]) == (False, 1500)


async def test_a_tool_saves_its_finding_and_the_daemon_takes_it_up(shop, phone):
    await phone.does("miswire", mistakes=["reversed-servo"])
    await phone.does("start", tool="body")
    await phone.answers("which_body", "f")
    await phone.answers("hands_clear", "y")
    await phone.question("show_presence")
    await phone.does("press", button="timer")
    await phone.answers("which_way", "r")
    await phone.until(lambda: not phone.job["running"])

    assert load_config(shop.config).body == "fan"
    assert "sides were swapped" in phone.job["checks"][0]["detail"]


async def test_whatever_a_restore_replaced_can_be_restored_from_the_page(shop, phone):
    def rest_us():
        return load_config(shop.config).launcher.rest_us

    await phone.does("save", changes={"launcher.rest_us": "1490"})
    wrong = (await fetch(shop, phone, "backup.zip")).body
    await phone.does("save", changes={"launcher.rest_us": "1480"})

    assert b"only part" in (await fetch(shop, phone, "restore", wrong[:-30])).body
    assert (await fetch(shop, phone, "restore", b"", **{"Content-Length": 2**40})).status == 413
    assert await phone.does("kept") == []
    for _ in range(2):
        assert (await fetch(shop, phone, "restore", wrong)).status == 200
    assert rest_us() == 1490

    first = (await phone.does("kept"))[-1][0]
    download = (await fetch(shop, phone, f"kept/{first}")).body
    await fetch(shop, phone, "restore?config=false", download)
    assert rest_us() == 1490
    await fetch(shop, phone, "restore", download)
    assert rest_us() == 1480
    assert b"no kept backup" in (await fetch(shop, phone, "kept/99")).body


async def test_a_backup_without_the_settings_says_so(shop, phone):
    assert "showdown-warnings: \r\n" in (await fetch(shop, phone, "backup.zip")).head
    shop.config.write_text("[launcher")
    assert "no%20config" in (await fetch(shop, phone, "backup.zip")).head


async def test_a_broken_config_stops_nothing_and_can_be_started_again(tmp_path):
    give_password(tmp_path)
    simulated_config(tmp_path).write_text("[launcher")

    async with served_workshop(tmp_path) as shop:
        phone = await shop.greet({"password": PASSWORD})
        form = await phone.does("settings")
        assert (form["sections"], "not valid TOML" in form["findings"][0]["message"]) == ([], True)
        await phone.does("reset")
        assert (await phone.does("settings"))["sections"]

    assert Path(f"{shop.config}.replaced-1").read_text() == "[launcher"


def test_on_a_passed_socket_it_answers_and_then_ends_by_itself(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = [f"--fd={listener.fileno()}", "--idle=0.2", f"--state-dir={tmp_path}"]
        with socket.create_connection(listener.getsockname()) as first:
            first.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            done = subprocess.run([PROGRAM, "workshop", *options], pass_fds=[listener.fileno()])
            assert (done.returncode, first.recv(15)) == (0, b"HTTP/1.1 200 OK")


@pytest.mark.parametrize(("end", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -9)])
async def test_beside_the_table_it_starts_at_a_visit_shares_its_unit_and_ends_with_it(
    tmp_path, end, status
):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--workshop", f"--workshop-port={port}", "--port=0", f"--state-dir={tmp_path}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([PROGRAM, "serve", *options], **pipes) as serve:
        try:
            said = [serve.stdout.readline() for _ in range(4)]
            assert ["It is shut until" in line for line in said] == [False] * 3 + [True]
            assert not simulated_config(tmp_path).exists()
            give_password(tmp_path)
            table_port = int(said[0].rstrip("/\n").rpartition(":")[2])
            table = Site("/table", table_port, key=JoinKey(tmp_path).read())
            assert f":{port}/\r\n" in (await table.get("/workshop")).head

            maker = await Site("/socket", port).greet({"password": PASSWORD})
            await maker.does("save", changes={"referee.tie_us": 600})
            player = await table.join()
            await player.until(
                lambda: (player.snapshot["unit"]["status"] or {}).get("tie_us") == 600
            )
            await maker.does("start", tool="body")
            await maker.question("which_body")
        finally:
            serve.send_signal(end)
        # The workshop shares this pipe, which so stays open until it has ended too.
        complaints = await asyncio.to_thread(serve.stderr.read)
    assert (serve.returncode, complaints) == (status, "")
    socket.create_server(("127.0.0.1", port)).close()
