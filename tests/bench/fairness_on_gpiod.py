"""`gpiod` on the guest kernel's simulated pins, with clean contacts and with bouncing ones."""

from tests.bench import fairness_on_guest


def measure(duels):
    return fairness_on_guest.measure(duels, ("clean_gpiod", "bouncing_gpiod"))
