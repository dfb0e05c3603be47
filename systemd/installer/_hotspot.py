"""A Wi-Fi network of the Pi's own, which NetworkManager starts when it finds no other."""

import json
import secrets
import shutil
import uuid
from pathlib import Path

from installer._host import Host, InstallError, output, say, succeeds
from installer._layout import STATE_DIRS, TABLE

_PROFILE = Path("/etc/NetworkManager/system-connections/showdown-hotspot.nmconnection")
_FOR_THE_CARD = STATE_DIRS[TABLE] / "hotspot.json"
_REJOIN = "showdown-rejoin.timer"
ADDRESS = "10.42.0.1"
# Nothing that is easy to misread on a card.
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


def is_name(name: str) -> bool:
    return name.isprintable() and bool(name.strip()) and len(name.encode()) <= 32


def is_password(password: str) -> bool:
    """By WPA2's rule."""
    return 8 <= len(password) <= 63 and password.isascii() and password.isprintable()


def has_adapter() -> bool:
    try:
        return "wifi" in output("nmcli", "-g", "TYPE", "device").split()
    except InstallError:
        return False


def radio_is_on() -> bool:
    return output("nmcli", "-g", "WIFI", "radio") == "enabled"


def check_possible() -> None:
    if not succeeds("nmcli", "device"):
        raise InstallError(
            "A hotspot needs NetworkManager, which is not running. Start it with "
            "sudo systemctl enable --now NetworkManager, or leave out --hotspot."
        )
    if not has_adapter():
        raise InstallError("There is no Wi-Fi adapter. Plug one in, or leave out --hotspot.")


def details(saved: str, name: str) -> tuple[str, str]:
    """The name and password. Those saved are kept, since they are printed on a card."""
    try:
        old = json.loads(saved)
        password = old["password"]
        if is_name(old["ssid"]) and is_password(password):
            return name or old["ssid"], password
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    groups = ("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))
    return name or "Showdown", "-".join(groups)


def _saved() -> str:
    try:
        return _FOR_THE_CARD.read_text(errors="replace")
    except OSError:
        return ""


def current_name() -> str | None:
    return details(_saved(), "")[0] if _PROFILE.exists() else None


def profile(name: str, password: str) -> str:
    # As a list of bytes, no name needs escaping.
    ssid = "".join(f"{byte};" for byte in name.encode())
    psk = password.replace("\\", "\\\\").replace(" ", "\\s")
    return f"""\
[connection]
id={_PROFILE.stem}
uuid={uuid.uuid5(uuid.NAMESPACE_DNS, _PROFILE.stem)}
type=wifi
autoconnect-priority=-999

[wifi]
mode=ap
band=bg
ssid={ssid}

[wifi-security]
key-mgmt=wpa-psk
proto=rsn;
pairwise=ccmp;
group=ccmp;
pmf=1
psk={psk}

[ipv4]
method=shared
address1={ADDRESS}/24

[ipv6]
method=disabled
"""


def set_up(host: Host, name: str, password: str = "") -> None:
    name, usual_password = details(_saved(), name)
    password = password or usual_password
    if not shutil.which("dnsmasq"):
        host.install_package("dnsmasq-base")
    card = {"version": 1, "ssid": name, "password": password, "address": ADDRESS}
    host.write(_FOR_THE_CARD, json.dumps(card).encode(), 0o660)
    host.write(_PROFILE, profile(name, password).encode(), 0o600)
    # Not started by force: that would cut the Wi-Fi that the maker may be logged in over.
    host.run("nmcli", "connection", "load", _PROFILE)
    if not host.dry_run and succeeds("systemctl", "is-enabled", _REJOIN):
        host.run("systemctl", "start", _REJOIN)
    say(f'The hotspot "{name}" starts when the Pi finds no Wi-Fi that it knows.')
    if not host.dry_run and not radio_is_on():
        say("Wi-Fi is off. Set your country in sudo raspi-config, then: sudo nmcli radio wifi on")


def restart_if_up(host: Host) -> None:
    """A hotspot that is up keeps its old name and password until it is started anew."""
    if _PROFILE.stem in output("nmcli", "-g", "NAME", "connection", "show", "--active").split("\n"):
        host.run("nmcli", "connection", "up", _PROFILE.stem)


def remove(host: Host) -> None:
    host.remove(_FOR_THE_CARD)
    if _PROFILE.exists():
        host.remove(_PROFILE)
        try:
            host.run("nmcli", "connection", "reload")
        except InstallError:
            say("NetworkManager is not running. It forgets the hotspot when it next starts.")
