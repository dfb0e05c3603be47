"""What the workshop's server shares with the table's."""

from engine.web._addresses import lan_addresses, page_address
from engine.web._card import card_hosts, card_svg, join_link, panels_for, read_hotspot
from engine.web._guard import Guard
from engine.web._key import JoinKey
from engine.web._server import Server, listen

__all__ = [
    "Guard",
    "JoinKey",
    "Server",
    "card_hosts",
    "card_svg",
    "join_link",
    "lan_addresses",
    "listen",
    "page_address",
    "panels_for",
    "read_hotspot",
]
