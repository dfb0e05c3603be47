"""The life of one card, from flashing to a bad update. The tests run in order."""

import re

import pytest

from tests.rigs.kit.pi import HOST_NAME
from tests.rigs.systemd.appliance import OVERLAY, PYTHON, SANDBOXED, STOCK_BOOT_CONFIG, TABLE, UNIT

NOTE = "showdown-status.txt"
PASSWORD = "grüne Karte #7"
HOTSPOT, HOTSPOT_PASSWORD = "Café; #1", r"two words\#7"
LEFT_ARROW, COUNTDOWN, GO, RIGHT_ARROW = 22, 17, 27, 26
PHONE, ROUTER = "ip netns exec phone", "ip netns exec router"


def type_in(card, **settings):
    """As Notepad saves it."""
    text = card.read("showdown.txt")
    for key, value in settings.items():
        text = text.replace(f"{key} =", f"{key} = {value}")
    card.write("showdown.txt", text.replace("\n", "\r\n").encode("utf-8-sig"))


def note_once_settled(pi):
    started = "systemctl show -P ExecMainExitTimestampMonotonic showdown-card"
    pi.until(f'[ "$({started})" != 0 ]')
    assert pi.show("showdown-card", "Result") == "success", pi.journal("showdown-card")
    return pi.sh(f"cat /boot/firmware/{NOTE}")


def release(pi):
    """Its name, which is that of the only one."""
    name = pi.sh("basename $(readlink /opt/showdown/current)")
    assert pi.sh("ls /opt/showdown/releases") == name
    return name


def wifi(pi):
    return pi.sh("nmcli -g GENERAL.CONNECTION device show wlan0")


def until_wifi(pi, name):
    pi.until(f"nmcli -g DEVICE,STATE,CONNECTION device | grep -qx wlan0:connected:{name}")


def start_radio(pi, namespace, device, network):
    pi.sh(f"cat >/run/{device}.conf <<'END'\nnetwork={{\n{network}\n}}\nEND")
    options = f"-B -i {device} -c /run/{device}.conf -P /run/{device}.pid"
    pi.sh(f"{namespace} wpa_supplicant {options} >/dev/null 2>&1")


def test_a_cut_in_mid_install_leaves_a_note(pi, kits):
    pi.card.unzip(kits.first)
    type_in(pi.card, workshop_password=PASSWORD)
    assert pi.card.holds_anywhere(PASSWORD.encode())

    pi.switch_on()
    pi.until("ls -d /opt/showdown/releases/1/lib/*/site-packages/click")
    assert pi.sh("ls /sys/class/net") == "lo"
    pi.cut_power()

    assert "still being installed" in pi.card.read(NOTE)


def test_the_next_boot_installs_wipes_the_password_and_reboots(pi):
    pi.switch_on()
    pi.until_it_reboots()

    assert "The kit is installed" in pi.card.read(NOTE)
    assert pi.card.read("config.txt").startswith(STOCK_BOOT_CONFIG)
    assert OVERLAY in pi.card.read("config.txt")
    assert not pi.card.holds_anywhere(PASSWORD.encode())


def test_after_the_reboot_the_lights_sweep_and_a_duel_is_fought(pi):
    pi.switch_on()
    note = note_once_settled(pi)
    pi.until_at_rest()

    assert "The unit is ready" in note
    assert f"http://{HOST_NAME}.local/workshop" in note
    assert "shut" not in note
    base = int(pi.sh("cat /sys/class/gpio/gpiochip*/base"))
    lit = re.findall(r"gpio_value: (\d+) set 1", pi.sh("cat /sys/kernel/tracing/trace"))
    assert [int(line) - base for line in lit] == [LEFT_ARROW, COUNTDOWN, GO, RIGHT_ARROW]
    assert pi.status()["backend"] == "gpiod"
    pi.fight_a_duel()


def test_the_unit_waits_for_neither_the_network_nor_the_page(pi):
    def at(service, moment):
        return int(pi.show(service, f"{moment}TimestampMonotonic"))

    assert pi.show(UNIT, "NRestarts") == "0"
    assert at(UNIT, "ActiveEnter") < at("NetworkManager", "ActiveEnter")
    assert at(UNIT, "ActiveEnter") < at(TABLE, "InactiveExit")


def test_imagers_set_up_still_ran_and_its_user_may_use_the_unit(pi):
    pi.until("test -e /run/cloud-init/result.json")

    assert "DataSourceNoCloud" in pi.sh("cat /run/cloud-init/result.json")
    pi.sh("test -e /var/lib/imager-ran")
    pi.as_maker("showdown-unit status")
    assert pi.sh("systemctl --failed --no-legend") == ""


def test_the_name_alone_reaches_the_page_and_the_redirect_then_goes_away(pi):
    assert pi.show("showdown-redirect", "ActiveState") == "inactive"

    assert pi.page_at(f"http://{HOST_NAME}/") == f"http://{HOST_NAME}:8080/"

    pi.until("! systemctl is-active showdown-redirect")
    assert pi.show("showdown-redirect", "Result") == "success"


def test_the_cards_password_opens_the_workshop(pi):
    assert pi.show("showdown-workshop", "ActiveState") == "inactive"

    assert pi.page_at(f"http://{HOST_NAME}/workshop") == f"http://{HOST_NAME}:8081/"

    assert pi.sh(f"{PYTHON} /usr/local/lib/visit_workshop.py '{PASSWORD}'") == "[]"
    assert pi.fetch("/records.json", pi.join_key()) == 200
    pi.sh(f"grep -rF -D skip '{PASSWORD}' /etc /var/lib /var/log /boot", status=1)


@pytest.mark.parametrize("service", SANDBOXED)
def test_security_rating(pi, service):
    rating = pi.security_rating(service)
    print(service, rating)
    assert rating <= 2.5


def test_a_newer_kit_updates_and_keeps_the_data(pi, kits):
    before, kept = release(pi), (pi.join_key(), pi.traces())
    pi.switch_off()
    pi.card.unzip(kits.newer)
    type_in(pi.card, hotspot_name=HOTSPOT, hotspot_password=HOTSPOT_PASSWORD, wifi_country="uk")

    pi.switch_on()
    # Three simulated radios: the Pi's, a phone's and the home router's.
    pi.sh("modprobe mac80211_hwsim radios=3")
    for number, name in enumerate(("phone", "router"), 1):
        pi.sh(f"ip netns add {name} && iw phy phy{number} set netns name {name}")
    note = note_once_settled(pi)

    assert "The unit is ready" in note
    assert HOTSPOT in note
    assert "shut" not in note
    assert release(pi) != before
    pi.sh("grep 'a newer release' /opt/showdown/current/lib/*/site-packages/unit/__init__.py")
    assert kept[1] != []
    assert (pi.join_key(), pi.traces()) == kept
    assert pi.sh("cat /etc/wifi-country") == "GB"
    assert not pi.card.holds_anywhere(HOTSPOT_PASSWORD.encode())


def test_a_phone_joins_the_hotspot_that_the_card_named(pi):
    until_wifi(pi, "showdown-hotspot")

    start_radio(pi, PHONE, "wlan1", f'ssid={HOTSPOT.encode().hex()}\npsk="{HOTSPOT_PASSWORD}"')
    pi.until("iw dev wlan0 station dump | grep -q 'authorized:.*yes'")

    pi.sh(f"{PHONE} ip address add 10.42.0.50/24 dev wlan1")
    visit = "import appliance; print(appliance.page_at('http://10.42.0.1/'))"
    assert pi.sh(f'cd /usr/local/lib && {PHONE} python3 -c "{visit}"') == "http://10.42.0.1:8080/"


def test_the_pi_goes_back_to_a_known_network_only_when_the_phone_has_left(pi):
    assert pi.show("showdown-rejoin.timer", "ActiveState") == "active"
    pi.sh("systemctl stop showdown-rejoin.timer")
    start_radio(pi, ROUTER, "wlan2", 'ssid="Home"\nmode=2\nfrequency=2437\nkey_mgmt=NONE')
    address = "ipv4.method manual ipv4.addresses 192.168.1.2/24 ipv6.method disabled"
    pi.sh(f"nmcli connection add type wifi con-name home ssid Home {address}")

    pi.sh("systemctl start showdown-rejoin")
    assert wifi(pi) == "showdown-hotspot"

    pi.sh("kill $(cat /run/wlan1.pid)")
    pi.until('[ -z "$(iw dev wlan0 station dump)" ]')
    pi.sh("systemctl start showdown-rejoin")
    assert wifi(pi) == "home"


def test_at_the_next_dropout_the_hotspot_is_back_and_outlasts_a_vain_search(pi):
    pi.sh("kill $(cat /run/wlan2.pid)")
    until_wifi(pi, "showdown-hotspot")

    pi.sh("systemctl start showdown-rejoin")

    assert "Error" in pi.journal("showdown-rejoin")
    assert wifi(pi) == "showdown-hotspot"


def test_a_bad_update_is_undone_even_with_a_cut_at_the_worst_moment(pi, kits):
    good = release(pi)
    pi.switch_off()
    pi.card.unzip(kits.faulty)
    pi.switch_on()
    pi.until(f"grep -q faulty /etc/systemd/system/{UNIT}.service")
    assert pi.sh("basename $(readlink /opt/showdown/current)") != good
    pi.cut_power()

    pi.switch_on()
    note = note_once_settled(pi)

    print(note)
    assert "this daemon is faulty" in note
    assert "The previous release is back, and runs as before" in note
    assert "The unit is ready" in note
    assert release(pi) == good
    pi.fight_a_duel()
