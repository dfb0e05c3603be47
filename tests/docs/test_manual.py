"""The manual's commands, examples and links are real."""

import ast
import contextlib
import json
import re
import shlex
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import click
import pytest

from engine.paths import SERVICE_FILE as TABLE_SERVICE
from tests.terminal.pty import GAME, UNIT, Terminal
from tests.unit.process import Daemon, until
from unit.config.load import parse_config
from unit.daemon.server import METHODS
from unit.protocol import DuelRequest, Report, Status
from unit.support.paths import service_installed
from unit.trace import parse_trace

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
PROGRAMS = {"showdown": GAME, "showdown-unit": UNIT}
# Commands that wait for a person or run until stopped, and what each shows once it is under way.
UNDER_WAY = {
    "run": "Ready",
    "selftest": "begin",
    "duel": "timer button",
    "watch": "idle",
    "serve": "http://",
    "play": "Bots",
}
# Added last, so that a command takes no real pin, and no port that others can reach.
CONFINED = {
    "run": ["--backend", "mock"],
    "selftest": ["--backend", "mock"],
    "serve": ["--host", "127.0.0.1", "--port", "0"],
}


def blocks(page, *languages):
    return [code for language, code in FENCED.findall(page.read_text()) if language in languages]


def commands(lines):
    """Those lines that are the project's own commands, as words, without a prompt or sudo."""
    for line in lines:
        line = re.sub(r"^(\$ )?(sudo )?", "", line.strip())
        if re.match(r"(showdown|showdown-unit|make) ", line):
            yield shlex.split(re.split(r"\s[|>&]", line)[0], comments=True)


def shell_lines(page):
    return [line for code in blocks(page, "sh", "console") for line in code.splitlines()]


def runnable(page):
    return [words for words in commands(shell_lines(page)) if words[0] in PROGRAMS]


def check_link(folder, name, anchor):
    linked = folder / name
    assert linked.exists(), name
    if anchor:
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
        assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def unknown_words(command, words):
    known = {name for param in command.params for name in (*param.opts, *param.secondary_opts)}
    if isinstance(command, click.Group) and words and not words[0].startswith("-"):
        inner = command.get_command(click.Context(command), words[0])
        return unknown_words(inner, words[1:]) if inner else words[:1]
    flags = [word.strip("[]").split("=")[0] for word in words if word.lstrip("[").startswith("--")]
    return [flag for flag in flags if flag not in {*known, "--help"}]


@each_page
def test_each_command_flag_and_make_target_exists(page):
    makefiles = [ROOT / "Makefile", *ROOT.glob("*/targets.mk"), *ROOT.glob("tests/*/targets.mk")]
    targets = re.findall(r"^([\w-]+):", "\n".join(map(Path.read_text, makefiles)), re.M)
    spans = re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))
    for program, *words in commands([*shell_lines(page), *spans]):
        if program == "make":
            assert {word for word in words if "=" not in word} <= set(targets)
        else:
            (script,) = entry_points(group="console_scripts", name=program)
            assert unknown_words(script.load(), words) == [], (program, *words)


@pytest.mark.skipif(
    service_installed() or TABLE_SERVICE.exists(), reason="they would reach the installed unit"
)
@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_each_block_of_commands_runs_in_order(page, tmp_path, tmp_path_factory, monkeypatch):
    runtime = tmp_path_factory.mktemp("r")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("LANGUAGE", "en")
    for name, language in (("unit.toml", "toml"), ("game.json", "json")):
        for code in blocks(page, language):
            Path(name).write_text(code)
    shown = "".join(blocks(page, "console"))

    with contextlib.ExitStack() as running:
        if any(words[1] == "set" for words in runnable(page)):
            running.enter_context(Daemon(runtime / "showdown-unit"))
        for program, *words in runnable(page):
            confined = [*words, *CONFINED.get(words[0], [])]
            if words[0] in UNDER_WAY:
                terminal = running.enter_context(Terminal(*confined, program=PROGRAMS[program]))
                terminal.expect(UNDER_WAY[words[0]])
                continue
            command = [*PROGRAMS[program], *confined]
            told = subprocess.run(command, input="", capture_output=True, text=True)
            assert told.returncode == int("--miswire" in words), told
            assert told.stdout, told
            if (prompt := f"$ {program} {' '.join(words)}\n") in shown:
                assert prompt + told.stdout in shown


@each_page
def test_each_example_is_well_formed(page):
    for code in blocks(page, "python"):
        ast.parse(code)
    for code in blocks(page, "json"):
        json.loads(code)
    for code in blocks(page, "toml"):
        parse_config(code)
    for code in blocks(page, "csv"):
        parse_trace(code)


@each_page
def test_each_link_leads_somewhere(page):
    # GitHub resolves a link up to its releases, which are no file.
    link = r"\]\((?!https?:|[./]+/releases/)([^)\s]+)\)"
    for target in re.findall(link, FENCED.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        check_link(page.parent, name or page.name, anchor)


def test_each_page_that_the_program_names_is_there():
    sources = [
        path for part in ("hw", "unit", "engine", "systemd") for path in (ROOT / part).rglob("*.py")
    ]
    text = "\n".join(path.read_text() for path in sources)
    links = re.findall(r"(docs/[\w-]+\.md)#?([\w-]*)", text)

    assert links
    for name, anchor in links:
        check_link(ROOT, name, anchor)


def test_the_quoted_game_is_the_tested_one():
    source = (ROOT / "examples/tug_of_war.py").read_text()

    assert source in blocks(ROOT / "docs/write-a-game.md", "python")


@pytest.mark.parametrize("name", ["simon.py", "tug_of_war.py"])
def test_the_example_games_are_short(name):
    assert (ROOT / "examples" / name).read_text().count("\n") < 60


def test_every_method_and_key_of_the_socket_is_described():
    keys = [key for kind in (DuelRequest, Report, Status) for key in kind.__struct_fields__]
    manual = (ROOT / "docs/protocol.md").read_text()

    assert [name for name in (*METHODS, *keys) if f"`{name}`" not in manual] == []


def test_the_manuals_own_tests_pass(tmp_path):
    tests = [code for page in PAGES for code in blocks(page, "python") if "def test_" in code]
    (tmp_path / "test_manual.py").write_text("\n".join(tests))

    told = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)

    assert f"{sum(code.count('def test_') for code in tests)} passed" in told.stdout.decode()


def test_the_first_program_fights_a_duel(tmp_path_factory):
    runtime = tmp_path_factory.mktemp("r")
    (runtime / "showdown-unit").mkdir()
    command = [sys.executable, "-c", blocks(ROOT / "docs/protocol.md", "python")[0]]
    with Daemon(runtime / "showdown-unit") as daemon:
        env = {"XDG_RUNTIME_DIR": str(runtime)}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as program:
            daemon.wait_for("armed")
            daemon.call("press", button="timer")
            until(lambda: daemon.call("status")["state"] == "go")
            daemon.call("press", button="right")

            assert program.stdout.read().startswith("win left")
