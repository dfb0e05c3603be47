"""People, and the way that they start a match, score a round and play a turn."""

from playwright.sync_api import expect

# Ten of the longest, some alike until their last letters.
LONG_NAMES = (
    "Grandma Wilhelmiena-Rose",
    "Grandma Wilhelmiena-Mary",
    "Muhammad Hafiz bin Ahmad",
    "Muhammad Hafiz bin Azman",
    "Nur Aisyah binti Mahmood",
    "Christopher Montgomery 1",
    "Christopher Montgomery 2",
    "Thirunavukkarasu Ramanan",
    "Wan Muhammad Ammar Wazir",
    "Zoë Émilie du Beauchamps",
)


def start_match(phone, *names):
    phone.tap("We have real cards")
    phone.enter_names(*names)
    phone.tap("Start the match")
    phone.is_at("Round 1")


def score_total(phone, winner, points):
    phone.tap("End of round", winner)
    phone.fill("Points", points)
    phone.tap("Score the round")


def plan_turn(match):
    """The first card that fits, or else a draw: the move, and the buttons that make it."""
    game = match["round"]
    seat = game["seat"]
    if not game["playable"]:
        return f"{seat} draw", [f"Draw {game['penalty'] or 1}"]
    card = game["playable"][0]
    move, buttons = f"{seat} play {card['text']}", [", playable"]
    if card["color"] is None:
        color = next((each["color"] for each in game["hand"] if each["color"]), "red")
        move, buttons = f"{move} {color}", [*buttons, color]
    if card["text"] == "WS":
        rival = (seat + 1) % len(match["players"])
        if len(match["players"]) > 2:
            buttons.append(match["players"][rival]["name"])
        move, buttons = f"{move} vs {rival} for 2", [*buttons, "2 cards"]
    return move, buttons


def take_turn(phone, *, call_uno):
    game = phone.match["round"]
    expect(phone.page.locator(".held")).to_have_count(len(game["hand"]))
    if call_uno and len(game["hand"]) == 2 and game["playable"]:
        phone.double_tap("UNO!")
    phone.tap(*plan_turn(phone.match)[1])
