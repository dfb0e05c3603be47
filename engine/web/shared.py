"""What the workshop's server shares with the table's."""

from engine.web._addresses import address_to_show, page_address
from engine.web._card import (
    Panel,
    card_hosts,
    card_size_mm,
    card_svg,
    panels_for,
    read_hotspot,
    why_unreachable,
)
from engine.web._guard import Guard, no_other_sockets
from engine.web._key import JoinKey
from engine.web._server import Server, listen

__all__ = [
    "Guard",
    "JoinKey",
    "Panel",
    "Server",
    "address_to_show",
    "card_hosts",
    "card_size_mm",
    "card_svg",
    "listen",
    "no_other_sockets",
    "page_address",
    "panels_for",
    "read_hotspot",
    "why_unreachable",
]
