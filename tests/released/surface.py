"""The public surface, as one fact a line. `python -m tests.released.surface` prints it."""

import enum
import importlib
import inspect
import tempfile
from importlib.metadata import entry_points
from pathlib import Path

import click
from msgspec import inspect as types

MODULES = (
    *("hw", "hw.mock", "hw.virtual_time", "unit", "unit.mock"),
    *("engine.rules", "engine.table"),
)
OURS = ("hw", "unit", "engine")


def facts():
    return {*_python(), *_commands(), *_daemon(), *_page()}


def _python():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from _value(f"{module.__name__}.{name}", getattr(module, name))


def _value(name, value):
    yield name
    if inspect.isfunction(value):
        yield from _signature(name, value)
    elif isinstance(value, enum.EnumType):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in value)
    elif inspect.isclass(value) and value.__module__.split(".")[0] in OURS:
        yield from _class(name, value)


def _class(name, kind):
    own = [base for base in kind.__mro__ if base.__module__.split(".")[0] in OURS]
    if issubclass(kind, Exception):
        yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:-2])
    elif hasattr(kind, "__struct_fields__") or any("__init__" in vars(base) for base in own):
        yield from _signature(name, kind)
    for member in {key for base in own for key in vars(base) if not key.startswith("_")}:
        found = getattr(kind, member)
        yield from _value(f"{name}.{member}", getattr(found, "__func__", found))


def _signature(name, function):
    yield f"{name} is {'async' if inspect.iscoroutinefunction(function) else 'plain'}"
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield f"{name} takes {parameter.name}"
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name} takes {parameter.name} at {place}"
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if parameter.default is parameter.empty and not variadic:
            yield f"{name} requires {parameter.name}"


def _commands():
    for name in ("showdown", "showdown-unit"):
        (script,) = entry_points(group="console_scripts", name=name)
        yield from _command(name, script.load())


def _command(name, command):
    yield name
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for parameter in command.params:
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter)}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        for spelling in spellings:
            yield f"{name} takes {spelling}"
            yield from (
                f"{name} takes {spelling} {c}" for c in getattr(parameter.type, "choices", ())
            )
            if parameter.required:
                yield f"{name} requires {spelling}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for each in command.list_commands(context):
            yield from _command(f"{name} {each}", command.get_command(context, each))


def _daemon():
    from unit import Report, Status, UnitEvent
    from unit.daemon.rpc.messages import PARAMS

    for method, params in PARAMS.items():
        yield from _keys(f"method {method}", types.type_info(params), sent=True)
    for name, kind in (("report", Report), ("status", Status), ("event", UnitEvent)):
        yield from _keys(f"the daemon's {name}", types.type_info(kind))


def _page():
    from engine.table import Store
    from engine.web import _commands, _messages
    from engine.web._app import make_app
    from engine.web._room import Room

    yield from _keys("page hello", types.type_info(_commands.Hello), sent=True)
    yield from _keys("page command", types.type_info(_commands.Command), sent=True)
    for message in _messages.ToPage.__subclasses__():
        yield from _keys("page message", types.type_info(message))
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        app = make_app(Room(store, None), Path(folder), listening_on="127.0.0.1")
    while not hasattr(app, "routes"):
        (app,) = (inner for key, inner in vars(app).items() if key.strip("_") == "app")
    yield from (f"page route {route.path or '/'}" for route in app.routes)


def _keys(name, kind, sent=False, seen=()):
    """Every key and fixed value of a JSON message. `sent`: by the user, who must not need more."""
    if isinstance(kind, types.StructType) and kind.cls not in seen:
        name += f" {kind.tag}" if kind.tag else ""
        yield name
        for field in kind.fields:
            yield f"{name}.{field.encode_name}"
            if sent and field.required:
                yield f"{name} requires {field.encode_name}"
            yield from _keys(f"{name}.{field.encode_name}", field.type, sent, (*seen, kind.cls))
    elif isinstance(kind, types.EnumType):
        yield from (f"{name} = {member.value}" for member in kind.cls)
    elif isinstance(kind, types.LiteralType):
        yield from (f"{name} = {value}" for value in kind.values)
    else:
        single = (getattr(kind, key, None) for key in ("type", "item_type", "value_type"))
        for inner in (*getattr(kind, "types", ()), *filter(None, single)):
            yield from _keys(name, inner, sent, seen)


if __name__ == "__main__":
    print(*sorted(facts()), sep="\n")
