"""The workshop's routes, and the tools that take time, as a phone drives them.

The page's files are for anyone, and all else for those who are logged in. The tools' own logic is
in `unit.tools`.
"""

import asyncio
import contextlib
import itertools
import secrets
import socket
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from msgspec import Struct, structs
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from engine.messages import Message
from engine.paths import workshop_dir
from engine.present.duels import report_story
from engine.rules import GameError
from engine.table import MAX_BACKUP_BYTES, unit_to_follow
from engine.web.page_socket import Handlers, Outbox, PageSocket, ToPage
from engine.web.server import PageServer
from engine.web.workshop._logins import Logins, Password
from engine.web.workshop._workshop import Workshop
from engine.web.workshop.beside import simulated_unit
from unit import Button, Finished, Report, Status, StatusChanged
from unit.config.model import BUTTON_PARTS, Part
from unit.support.systemd import feed_watchdog
from unit.tools.loan import TOOL_ERRORS, Loan
from unit.tools.maker import Check, Figures, Gaps, Positions, Pressed, Question, Shown, Spread
from unit.tools.run import TOOLS, ToolName

Tool = ToolName | Literal["duel"]

_question_numbers = itertools.count(1)


class NumberedQuestion(Struct, frozen=True):
    """A question, numbered so that a second tap cannot answer the next one."""

    number: int
    topic: str
    text: str
    answers: list[tuple[str, str]]


class JobView(Struct, frozen=True):
    """All that the page shows of a job. It is sent whole at each change."""

    tool: Tool
    running: bool = True
    question: NumberedQuestion | None = None
    checks: list[Check] = []
    sentences: list[str] = []
    remark: str | None = None
    pressed: list[Part] = []
    positions: Positions | None = None
    figures: dict[str, Spread] = {}
    gaps_us: list[list[int]] = []
    status: Status | None = None
    # The last duel, in sentences.
    verdict: list[str] = []


class _Job:
    """One run of one tool, whose questions it passes to the phone. It begins when it is made."""

    def __init__(self, tool: Tool, workshop: Workshop, on_change: Callable[[], None]) -> None:
        self.view = JobView(tool)
        self._workshop = workshop
        self._on_change = on_change
        self._answer: asyncio.Future[str] | None = None
        self._loan: Loan | None = None
        self._running = asyncio.create_task(self._run())

    async def stop(self, *, lost: bool = False) -> None:
        """Turn every output off. A phone that is `lost` may still show a question to the maker."""
        await asyncio.sleep(0)  # Cancelled before it began, it would never say that it had ended.
        if lost and self._loan:
            self._loan.mark_lost()
        # Once only, so that a second stop cannot cut the clean-up short.
        if not self._running.cancelling():
            self._running.cancel()
        await asyncio.wait([self._running])

    async def _run(self) -> None:
        try:
            if (tool := self.view.tool) == "duel":
                await self._follow_duels()
            else:
                async with await self._workshop.borrow() as self._loan:
                    await TOOLS[tool](self._loan, self, self._add)
                # A calibration that is cut short keeps these, so that the page can still save them.
                self._show(positions=None)
        except (*TOOL_ERRORS, GameError) as error:
            self._show(remark=str(error))
        except asyncio.CancelledError:
            self._show(remark=None if self.view.tool == "duel" else "Stopped. Every output is off.")
            raise
        finally:
            self._loan = None
            self._show(running=False, question=None, pressed=[], status=None)

    async def ask(self, question: Question) -> str:
        answers = list(question.answers.items())
        asked = NumberedQuestion(next(_question_numbers), question.topic, question.text, answers)
        self._answer = asyncio.Future()
        self._show(question=asked)
        try:
            return await self._answer
        finally:
            if self.view.question is asked:
                self._show(question=None)

    def answer(self, number: int, key: str) -> None:
        asked, answer = self.view.question, self._answer
        current = asked is not None and asked.number == number and key in dict(asked.answers)
        if current and answer is not None and not answer.done():
            answer.set_result(key)

    async def press(self, button: Button) -> None:
        if self._loan is None:
            await self._workshop.client.press(button)
        elif (simulated := self._loan.simulated) is not None:
            await simulated.hit(BUTTON_PARTS[button], times=1)
        else:
            raise GameError("This unit is real. Press its own button.")

    def _show(self, **changes: object) -> None:
        self.view = structs.replace(self.view, **changes)
        self._on_change()

    def _add(self, shown: Shown) -> None:
        match shown:
            case Check():
                self._show(checks=[*self.view.checks, shown])
            case str():
                self._show(sentences=[*self.view.sentences, shown])
            case Pressed():
                self._show(pressed=shown.parts)
            case Positions():
                self._show(positions=shown)
            case Figures():
                self._show(figures=shown.rows)
            case Gaps():
                self._show(gaps_us=shown.gaps_us)

    async def _follow_duels(self) -> None:
        """Only watches. A duel that can throw is started by the unit's own timer button."""
        async with contextlib.aclosing(self._workshop.client.watch()) as events:
            async for event in events:
                if isinstance(event, StatusChanged):
                    self._show(status=event.status)
                elif isinstance(event, Finished):
                    self._show(verdict=_verdict(event.report))


def _verdict(report: Report) -> list[str]:
    story = report_story(report)
    times = [f"{story.names[side]}: {time}" for side, time in story.times.items()]
    thrown = [f"The cards flew to the {report.loser}."] if report.thrown else []
    return [str(story.headline), *times, *map(str, story.remarks), *thrown]


# Longer than the page's own patience, so that no question is on a phone once the pins are back.
SILENCE_S = 5.0
_SVG, _ZIP = "image/svg+xml", "application/zip"

_Endpoint = Callable[[Request], Awaitable[Response]]


class _Credentials(Struct):
    """The page's hello: the password, or the token that it was exchanged for."""

    password: str | None = None
    token: str = ""


class WorkshopWelcome(ToPage, frozen=True, tag="welcome"):
    token: str
    # The start of the address of each picture, download and upload, while this socket lasts.
    files: str
    max_upload_bytes: int


class WorkshopSnapshot(ToPage, frozen=True, tag="snapshot"):
    job: JobView | None


class _WorkshopPage:
    """One open page, and the job that it runs."""

    def __init__(self, workshop: Workshop, outbox: Outbox) -> None:
        self._workshop = workshop
        self._outbox = outbox
        self._job: _Job | None = None
        self._job_turn = asyncio.Lock()
        self._gone = False

    def snapshot(self) -> WorkshopSnapshot:
        return WorkshopSnapshot(self._job.view if self._job else None)

    def handlers(self) -> Handlers:
        workshop = self._workshop
        return {
            "start": self._start,
            "stop": self._stop,
            "answer": self._answer,
            "press": self._press,
            "miswire": workshop.miswire,
            "overview": workshop.overview,
            "unmute": workshop.unmute,
            "doctor": workshop.doctor,
            "wiring": workshop.wiring,
            "settings": workshop.form,
            "check": workshop.check,
            "save": workshop.save,
            "reset": workshop.reset,
            "invite": workshop.invite,
            "kept": workshop.kept,
        }

    async def lose(self) -> None:
        self._gone = True
        if self._job:
            await self._job.stop(lost=True)

    async def _start(self, tool: Tool) -> None:
        async with self._job_turn:
            if self._job:
                await self._job.stop()
            if not self._gone:
                self._job = _Job(tool, self._workshop, self._outbox.due.set)

    async def _stop(self) -> None:
        async with self._job_turn:
            if self._job:
                await self._job.stop()

    async def _answer(self, number: int, key: str) -> None:
        if self._job:
            self._job.answer(number, key)

    async def _press(self, button: Button) -> None:
        if self._job:
            await self._job.press(button)


def workshop_server(
    workshop: Workshop, logins: Logins, also_hosts: Collection[str] = ()
) -> PageServer:
    # Each open page's login, by the secret in its `files`.
    tickets: dict[str, str] = {}

    async def visit(websocket: WebSocket) -> None:
        async with PageSocket.accepted(websocket, lambda error: Message(str(error))) as socket:
            hello = await socket.hello(_Credentials)
            token = hello.token
            if hello.password is not None:
                token = await logins.log_in(hello.password, websocket.scope["client"][0])
            logins.require(token)

            async def log_out() -> None:
                logins.log_out(token)

            page, ticket = _WorkshopPage(workshop, socket.outbox), secrets.token_urlsafe(24)
            tickets[ticket] = token
            socket.outbox.post(WorkshopWelcome(token, f"/files/{ticket}/", MAX_BACKUP_BYTES))
            try:
                await socket.serve(
                    {**page.handlers(), "logout": log_out},
                    snapshot=page.snapshot,
                    admit=lambda used: logins.require(token, used),
                    silence_s=SILENCE_S,
                )
            finally:
                del tickets[ticket]
                await page.lose()

    def ticketed(name: str, endpoint: _Endpoint, method: str = "GET") -> Route:
        async def guarded(request: Request) -> Response:
            logins.require(tickets.get(request.path_params.pop("ticket"), ""), use=True)
            return await endpoint(request)

        return Route(f"/files/{{ticket}}/{name}", guarded, methods=[method])

    def download(name: str, make: Callable[..., Awaitable[bytes]], kind: str) -> Route:
        async def endpoint(request: Request) -> Response:
            return Response(await make(**request.path_params), media_type=kind)

        return ticketed(name, endpoint)

    async def backup(request: Request) -> Response:
        made = await workshop.backup()
        headers = {"Showdown-Warnings": quote("\n".join(made.warnings), errors="replace")}
        return Response(made.data, headers=headers, media_type=_ZIP)

    async def restore(request: Request) -> Response:
        with_config = request.query_params.get("config") != "false"
        try:
            return JSONResponse(await workshop.restore(await request.body(), with_config))
        except ClientDisconnect:
            raise GameError("Only part of the file arrived. Nothing was changed.") from None

    async def why_shut(request: Request) -> Response:
        return JSONResponse({"shut": logins.why_shut()})

    async def leaving(request: Request) -> Response:
        logins.note_leaving(request.headers.get("authorization", "").removeprefix("Bearer "))
        return Response(status_code=204)

    routes = [
        WebSocketRoute("/socket", visit),
        Route("/shut.json", why_shut),
        Route("/leaving", leaving, methods=["POST"]),
        download("wiring.svg", workshop.wiring_drawing, _SVG),
        download("card.svg", workshop.card, _SVG),
        download("report.txt", workshop.report, "text/plain"),
        ticketed("backup.zip", backup),
        download("kept/{number:int}", workshop.kept_backup, _ZIP),
        ticketed("restore", restore, "POST"),
    ]
    return PageServer("workshop", routes, also_hosts, MAX_BACKUP_BYTES)


async def serve(
    listener: socket.socket,
    state_dir: Path,
    socket_path: Path | None,
    table_port: int,
    also_hosts: Collection[str],
    idle_s: float | None,
) -> None:
    """Until SIGINT or SIGTERM, or until nobody is logged in and nothing has come for `idle_s`."""
    found = await unit_to_follow(socket_path)
    async with contextlib.nullcontext(found) if found else simulated_unit(state_dir) as client:
        logins = Logins(Password(workshop_dir(state_dir)))
        workshop = Workshop(client, state_dir, table_port)
        server = workshop_server(workshop, logins, also_hosts)
        feed_watchdog()
        serving = asyncio.create_task(server.serve(listener))
        while not (await asyncio.wait([serving], timeout=idle_s and idle_s / 4))[0]:
            if idle_s and server.unused_s >= idle_s and not logins.remembers:
                server.stop()
        await serving
