"""The manual's commands, examples and links are real."""

import ast
import json
import re
import shlex
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import click
import pytest

from tests.unit.process import Daemon, until
from unit.config.load import parse_config
from unit.daemon.server import METHODS
from unit.protocol import DuelRequest, Report, Status
from unit.trace import parse_trace

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    return [code for language, code in FENCED.findall(page.read_text()) if language in languages]


def commands(page):
    """Each line of a shell block and each code span, as words, without a leading sudo."""
    lines = [line for code in blocks(page, "sh", "console") for line in code.splitlines()]
    lines += re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))
    for line in lines:
        line = re.sub(r"^(\$ )?(sudo )?", "", line.strip())
        if re.match(r"(showdown|showdown-unit|make) ", line):
            yield shlex.split(re.split(r"\s[|>&]", line)[0], comments=True)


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
    for program, *words in commands(page):
        if program == "make":
            assert {word for word in words if "=" not in word} <= set(targets)
        else:
            (script,) = entry_points(group="console_scripts", name=program)
            assert unknown_words(script.load(), words) == [], (program, *words)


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
    # GitHub resolves a link to ../../releases, which is no file.
    link = r"\]\((?!https?:|[./]+/releases/)([^)\s]+)\)"
    for target in re.findall(link, FENCED.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        linked = page.parent / name if name else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


@pytest.mark.parametrize("name", ["tug_of_war.py"])
def test_the_example_games_are_short_and_quoted_whole(name):
    source = (ROOT / "examples" / name).read_text()

    assert source in blocks(ROOT / "docs/write-a-game.md", "python")
    assert source.count("\n") < 60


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
