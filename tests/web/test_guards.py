"""Who is let in, and how much they may send."""

import asyncio
import logging
import socket
import struct

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from engine.web import addresses, page_socket, server
from engine.web.addresses import is_own
from engine.web.invitation import JoinKey
from engine.web.table._app import MAX_PAGES
from tests.web.served import english, served
from unit.support.allowance import Allowance

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec_WebSocket_Version": 13,
    "Sec_WebSocket_Key": "c2l4dGVlbiBieXRlcyEhIQ==",
}


async def test_the_page_needs_no_key_but_all_about_a_match_does(table):
    await (await table.join()).starts("real", "Dad", "Mia")

    status, head, page = await table.get("/")
    assert (status, b"Mia" in page) == (200, False)
    assert "default-src 'none'" in head
    for path in ("/records.json", "/records.csv"):
        for wrong in ({}, {"Authorization": "Bearer 0000-0000-0000-0000"}):
            status, _, text = await table.get(path, **wrong)
            assert (status, b"Mia" in text) == (401, False)
        status, _, text = await table.get(path, Authorization=f"Bearer {table.key}")
        assert (status, b"Mia" in text) == (200, True)

    for wrong in ("", "0000-0000-0000-0000", table.key[:-1], "ключ"):
        stranger = await table.connect()
        await stranger.send({"key": wrong})
        assert (await stranger.hear("goodbye"))["denied"]
        assert len(stranger.heard) == 1
        with pytest.raises(ConnectionClosed):
            await stranger.socket.recv()


async def test_a_new_key_shuts_out_a_page_that_is_already_open(table):
    page = await table.join()
    JoinKey(table.state_dir).renew()

    await page.send({"id": 1, "do": "end", "match": None, "revision": 0})
    assert (await page.hear("goodbye"))["denied"]


async def test_a_foreign_host_is_refused_on_pages_and_sockets(tmp_path):
    async with served(tmp_path, also_hosts=["Games.example"]) as table:
        for host, welcome in [
            ("localhost", True),
            ("games.example:80", True),
            ("other.example", False),
            ("localhost.other.example", False),
            ("192.0.2.9", False),
            ("other.example@localhost", False),
        ]:
            assert (await table.get("/", Host=host))[0] == (200 if welcome else 403), host
            headers = {"Host": host, "Origin": f"http://{host}", **UPGRADE}
            assert (await table.get("/table", **headers))[0] == (101 if welcome else 403), host


async def test_a_foreign_origin_is_refused_even_with_the_key(table):
    for origin in ("http://other.example", "null", f"http://127.0.0.1:{table.port + 1}", None):
        with pytest.raises(InvalidStatus, match="403"):
            await table.connect(origin=origin)
    key = f"Bearer {table.key}"
    status, *_ = await table.get("/records.json", Origin="http://other.example", Authorization=key)
    assert status == 403


@pytest.mark.parametrize(
    ("host", "own"),
    [
        ("192.168.1.23", True),
        ("192.168.1.24", False),
        ("GamePi", True),
        ("gamepi.local.", True),
        ("gamepi.lan", True),
        ("gamepi.example", False),
        ("otherpi.local", False),
        ("gamepi-2.local", True),
        ("gamepi-2.example", False),
        ("gamepi.fritz.box", True),
        ("gamepi.fritz.box.example", False),
        ("otherpi.fritz.box", False),
    ],
)
def test_the_pi_answers_to_its_own_names_and_the_address_it_was_reached_at(
    host, own, monkeypatch, tmp_path
):
    (tmp_path / "resolv.conf").write_text("# search example\nsearch lan Fritz.Box.\n")
    monkeypatch.setattr(addresses, "_RESOLVER_FILE", tmp_path / "resolv.conf")
    monkeypatch.setattr(socket, "gethostname", lambda: "gamepi")
    assert is_own(host, "::ffff:192.168.1.23") is own


async def test_only_the_page_s_own_files_are_served(table):
    assert (await table.get("/table/page/main.js"))[0] == 200
    for path in ("/page/../key.py", "/page/%2e%2e/key.py", "/page/%00", "/page/" + "x" * 5000):
        assert (await table.get(path))[0] == 404, path
    with pytest.raises(InvalidStatus, match="403"):
        await table.connect("/table/page/main.js")


async def test_bad_messages_get_a_reason_and_the_line_stays_up(table):
    page = await table.join()
    two = '"id":1,"do":"start","match":null,"revision":0,"mode":"real","players":[{"name":"Al"},'
    for message, reason in [
        ("", "The server cannot read that"),
        ("[1]", "Expected `object`"),
        (b"\x00", "not binary"),
        ('{"id":1,"do":"dance"}', "'dance'"),
        ('{"id":1,"do":"claim","match":null,"seat":-1}', "seat: Expected `int` >= 0"),
        ('{"id":1,"do":"deal","match":null,"revision":0}', "No match"),
        ('{"id":1,"do":"press","button":"left"}', "not answering"),
        ('{"id":' + "[" * 8000, "cannot read"),
        (f'"{"é" * 4096}"', "longer than 8192 bytes"),
        (f'{{{two}{{"name":"{"x" * 25}"}}]}}', "to 24 characters"),
        (f'{{{two}{{"name":"  "}}]}}', "A name is blank"),
        (f'{{{two}{{"name":"al"}}]}}', "Two players are called"),
        (f'{{{two}{{"name":"\\u001b[2J"}}]}}', "cannot be shown"),
        (f'{{{two}{{"name":"Bo"}}],"rules":{{"target_score":0}}}}', "from 1 to 10000"),
        (f'{{{two}{{"name":"Bo"}}],"rules":{{"stackin":true}}}}', "stackin"),
    ]:
        await page.socket.send(message)
        assert reason in english((await page.hear("answer"))["message"])
    await page.starts("real", "[[[[[[[[{{{{", "x" * 24)
    assert "The server cannot read that" in await page.tries("arm", left="Al", right=1)


async def test_a_huge_message_closes_only_its_own_line(table):
    page, other = await table.join(), await table.join()
    await page.socket.send("x" * 70_000)
    with pytest.raises(ConnectionClosed, match="1009"):
        await page.hear("answer")
    await other.starts("real", "Dad", "Mia")


async def test_big_headers_and_bodies_are_refused(table):
    assert (await table.get("/", Cookie="x" * server.MAX_HEADER_BYTES))[0] in (400, 431)
    assert (await table.get("/", Content_Length=10**9))[0] == 413


async def test_too_many_taps_or_requests_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(page_socket, "MESSAGES_A_SECOND", 0)
    monkeypatch.setattr(server, "REQUESTS_A_SECOND", 0)
    monkeypatch.setattr(server, "REQUEST_BURST", 3)
    async with served(tmp_path) as table:
        page = await table.join()
        for _ in range(page_socket.MESSAGE_BURST):
            await page.refresh()
        await page.send({"id": 1})
        assert "Slow down" in english((await page.hear("goodbye"))["message"])
        assert [(await table.get("/"))[0] for _ in range(3)] == [200, 200, 429]


def test_an_allowance_comes_back_with_time_but_never_past_its_burst():
    now = [0.0]
    allowance = Allowance(2, 3, lambda: now[0])
    assert [allowance.take() for _ in range(4)] == [True, True, True, False]
    now[0] = 0.5
    assert [allowance.take() for _ in range(2)] == [True, False]
    now[0] = 1000
    assert sum(allowance.take() for _ in range(10)) == 3


async def test_one_page_too_many_is_told_so(table):
    for _ in range(MAX_PAGES):
        await table.join()
    late = await table.connect()
    await late.send({"key": table.key})
    assert "48 pages are open" in english((await late.hear("goodbye"))["message"])


async def test_one_connection_too_many_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 2)
    async with served(tmp_path) as table:
        await table.join()
        assert (await table.get("/")).status == 200
        await table.join()
        assert (await table.get("/")).status == 503


async def test_a_connection_that_says_nothing_is_dropped_and_a_page_is_not(table, monkeypatch):
    monkeypatch.setattr(server, "UNUSED_CONNECTION_S", 1)
    page = await table.join()
    reader, writer = await asyncio.open_connection("127.0.0.1", table.port)
    assert await reader.read() == b""
    writer.close()
    await page.refresh()

    monkeypatch.setattr(page_socket, "HELLO_S", 0.01)
    with pytest.raises(ConnectionClosed):
        await (await table.connect()).hear("snapshot")


def test_every_address_means_ipv4_alone_on_a_machine_without_ipv6(monkeypatch):
    monkeypatch.setattr(socket, "has_dualstack_ipv6", lambda: False)
    with addresses.listen("::", 0) as listener:
        assert listener.getsockname()[0] == "0.0.0.0"


async def test_a_request_that_a_reload_cut_off_unread_leaves_no_traceback(table, mocker):
    complain = mocker.spy(logging.getLogger("uvicorn.error"), "error")
    with socket.create_connection(("127.0.0.1", table.port)) as gone:
        gone.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        # So that closing resets it.
        gone.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    assert (await table.get("/")).status == 200
    complain.assert_not_called()


async def test_a_page_that_takes_nothing_is_let_go(monkeypatch, mocker):
    monkeypatch.setattr(page_socket, "BEAT_S", 0.001)
    monkeypatch.setattr(page_socket, "DEAF_S", 0.01)

    async def for_ever(*_):
        await asyncio.Future()

    deaf = mocker.AsyncMock(send_text=for_ever, receive=for_ever)
    async with asyncio.timeout(60), page_socket.PageSocket.accepted(deaf, str) as page:
        await page.serve({}, page_socket.Beat, admit=lambda used: None)

    assert page_socket.Beat() in page.outbox.messages
