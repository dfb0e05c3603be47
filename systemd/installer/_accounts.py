"""Users, groups, and who owns the config and data."""

import grp
import json
import pwd
from dataclasses import asdict, dataclass, field

from installer._host import Host, InstallError
from installer._layout import CONFIG, GROUP, HOMES, RECEIPT, STATE_DIRS, WORKSHOP, WORKSHOP_DIR

# The bring-up tools open the pins and the serial port as the maker.
_GROUPS = (GROUP, "gpio", "dialout")
_DATA = (CONFIG.parent, *HOMES.values())


@dataclass
class Receipt:
    """What the installer added, so that an uninstall takes away nothing else."""

    version: int = 1
    groups: list[str] = field(default_factory=list)
    members: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "Receipt":
        try:
            receipt = cls(**json.loads(text))
            if receipt.version == cls.version:
                return receipt
        except (TypeError, ValueError):
            pass
        raise InstallError(
            f"{RECEIPT} is damaged or from a later release. Use that release's installer, or "
            "delete the file: an uninstall then leaves the groups and their members alone."
        )

    @classmethod
    def load(cls) -> "Receipt":
        return cls.parse(RECEIPT.read_text(errors="replace")) if RECEIPT.exists() else cls()


def user_exists(name: str) -> bool:
    try:
        pwd.getpwnam(name)
    except KeyError:
        return False
    return True


def _members(group: str) -> list[str] | None:
    try:
        return grp.getgrnam(group).gr_mem
    except KeyError:
        return None


def create(host: Host, login: str | None) -> bool:
    """True if the login joined a group, which takes effect when it next logs in."""
    missing = [group for group in _GROUPS if _members(group) is None]
    joining = [group for group in _GROUPS if login and login not in (_members(group) or ())]
    receipt = Receipt.load()
    receipt.groups = sorted({*receipt.groups, *missing})
    if login:
        receipt.members[login] = sorted({*receipt.members.get(login, ()), *joining})
    host.write(RECEIPT, json.dumps(asdict(receipt)).encode())

    for group in missing:
        host.run("groupadd", "--system", group)
    for user, home in HOMES.items():
        if not user_exists(user):
            no_login = ("--no-create-home", "--shell", "/usr/sbin/nologin")
            host.run("useradd", "--system", "--gid", GROUP, "--home-dir", home, *no_login, user)
    if login and joining:
        host.run("usermod", "--append", "--groups", ",".join(joining), login)
    return bool(joining)


def share_data(host: Host, login: str | None) -> None:
    """Also takes back what an uninstall handed over, and what a command under sudo made."""
    owners = {CONFIG.parent: "root", **{folder: user for user, folder in STATE_DIRS.items()}}
    for folder, owner in owners.items():
        host.run("install", "-d", "-m", "2775" if owner == "root" else "2770", folder)
        host.run("chown", "-hR", f"{owner}:{GROUP}", folder)
        host.run("chmod", "-R", "g+rwX", folder)
    host.run("install", "-d", "-m", "700", WORKSHOP_DIR)
    host.run("chown", "-hR", f"{WORKSHOP}:{GROUP}", WORKSHOP_DIR)
    if login:
        # Saving replaces the file, and only its owner can do that and keep the owner.
        host.run("chown", "-h", login, CONFIG)


def remove(host: Host, login: str | None) -> None:
    receipt = Receipt.load()
    # The ids are about to be freed, and whoever gets them next must not inherit these files.
    for folder in _DATA:
        if folder.exists():
            host.run("chown", "-hR", f"{login or 'root'}:", folder)
    for user in HOMES:
        if user_exists(user):
            host.run("userdel", user)
    for member, groups in receipt.members.items():
        for group in groups:
            if member in (_members(group) or ()):
                host.run("gpasswd", "--delete", member, group)
    for group in receipt.groups:
        if _members(group) is not None:
            ours = ("-group", group, "-exec", "chgrp", "-h", "root", "{}", "+")
            host.run("find", "/dev", "/sys/devices/platform", "-ignore_readdir_race", *ours)
            host.run("groupdel", group)
