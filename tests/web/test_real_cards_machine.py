"""Two phones keep score with real cards while everything that can go down does.

The model is a sheet of paper, kept by someone who sees every duel and every tap. `NIGHTS` sets how
many are played.
"""

import contextlib
import copy
import os
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from engine.table import Player, make_backup, restore_backup, saved_matches
from tests.engine.virtual import with_a_disk
from tests.web.night import Night, VirtualPhone
from unit import Side

TARGET = 100
phones, picks = st.sampled_from([0, 1]), st.integers(0, 11)
points = st.sampled_from([5, 30, 110])


def while_up(*programs):
    return precondition(lambda self: all(getattr(self.night, each) for each in programs))


class GameNight(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.night = Night()
        self.stack = contextlib.ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.stack.callback(self.night.close)
        self.stack.enter_context(with_a_disk(self.night, self.folder))
        self.launcher, self.backup, self.renames = True, None, 0
        self.night.duel()
        self.phones = [VirtualPhone(self.night), VirtualPhone(self.night)]
        # The unit's duels that the server has yet to hear of, and the one that a death cut off.
        self.unheard, self.cut_off = [], None

    def teardown(self):
        self.stack.close()

    @initialize(launcher=st.booleans(), matches=st.sampled_from([2, 1]))
    def sit_down(self, launcher, matches):
        """Chance alone seldom renames someone who has played an earlier match."""
        for _ in range(matches):
            self.begin(launcher)

    def begin(self, launcher):
        players = (Player("Ann"), Player("Ben", handicap_ms=150), Player("Cat"))
        self.phones[0].starts(*players, rules={"target_score": TARGET}, launcher=launcher)
        self.launcher &= launcher
        self.names = [player.name for player in players]
        self.out, self.pair, self.winner = set(), None, None
        # Rounds as [winner, points], and duels as [id, winner's seat].
        self.rounds, self.duels = [], []

    @property
    def seats(self):
        return len(self.names)

    @property
    def playing(self):
        return [seat for seat in range(self.seats) if seat not in self.out]

    def add_up(self):
        """The scores, and the first to reach the target who is not sitting out."""
        scores = [0] * self.seats
        for winner, points in self.rounds:
            scores[winner] += points
            if scores[winner] >= TARGET and winner not in self.out:
                return scores, winner
        return scores, None

    def judge(self):
        self.winner = self.add_up()[1]
        if self.winner is not None:
            self.pair = None

    def two(self, pick):
        return [self.playing[(pick + step) % len(self.playing)] for step in (0, 1)]

    def hear(self):
        if not (self.night.shared and self.night.unit):
            return
        for report in self.unheard:
            if self.winner is None:
                self.duels.append([report.id, self.pair and self.pair[report.winner is Side.RIGHT]])
                self.pair = None
        self.unheard, self.cut_off = [], None

    @while_up("unit")
    @rule(right=st.sampled_from([100, 300, 600]))
    def press_the_timer_button(self, right):
        self.unheard.append(report := self.night.duel(200, right))
        if self.night.shared:
            assert report.thrown == self.launcher
            helped = {Side.LEFT: 0, Side.RIGHT: 1}
            assert report.handicap_us == {
                side: 150_000 for side in Side if self.pair and self.pair[helped[side]] == 1
            }
        self.hear()

    @precondition(lambda self: self.night.shared and self.night.unit and not self.pair)
    @rule()
    def the_daemon_dies_just_after_a_press(self):
        self.night.count_down()
        self.night.press_paddles(200, 900)
        self.night.wait(0.4)
        self.night.kill_unit()
        self.unheard += self.night.record.recent(1)
        number = self.phones[0].match.round_number
        self.cut_off = (self.unheard[-1], number)

    @rule()
    def the_daemon_dies_or_returns(self):
        self.night.kill_unit() if self.night.unit else self.night.start_unit()
        self.hear()

    @rule()
    def the_server_dies_or_returns(self):
        self.night.kill_table() if self.night.shared else self.night.start_table()
        self.hear()

    @precondition(lambda self: self.night.shared and self.night.unit and self.winner is None)
    @rule(phone=phones, pick=picks)
    def name_two_or_call_it_off(self, phone, pick):
        if self.pair:
            self.phones[phone].does("disarm")
            self.pair = None
        else:
            self.pair = self.two(pick)
            self.phones[phone].does("arm", left=self.pair[0], right=self.pair[1])
        self.night.wait()

    @precondition(lambda self: self.night.shared and self.winner is None and not self.pair)
    @rule(phone=phones, pick=picks)
    def enter_a_duel_by_hand(self, phone, pick):
        winner, loser = self.two(pick)
        self.phones[phone].does("enterduel", winner=winner, loser=loser)
        self.duels.append([None, winner])
        if self.cut_off and self.cut_off[1] == len(self.rounds) + 1:
            self.unheard = [each for each in self.unheard if each != self.cut_off[0]]

    @precondition(lambda self: self.night.shared and self.winner is None and self.duels)
    @rule(phone=phones, pick=picks)
    def say_who_that_was(self, phone, pick):
        duel = self.phones[phone].match.duels[-1]
        if duel.report:
            left, right = self.two(pick)
            self.phones[phone].does("credit", entry=duel.entry, left=left, right=right)
            self.duels[-1][1] = left if duel.report.winner is Side.LEFT else right

    @precondition(lambda self: self.night.shared and self.winner is None)
    @rule(phone=phones, pick=picks, points=points)
    def both_phones_score_the_round(self, phone, pick, points):
        winner, slower = self.two(pick)[0], self.phones[1 - phone]
        slower.look()
        self.phones[phone].does("scoreround", winner=winner, points=points)
        assert "moved on" in slower.tries("scoreround", winner=winner, points=points)
        self.rounds.append([winner, points])
        self.pair = None
        self.judge()

    @precondition(lambda self: self.night.shared and self.rounds)
    @rule(phone=phones, pick=picks, points=st.none() | points)
    def correct_or_undo_a_round(self, phone, pick, points):
        place = pick % len(self.rounds)
        entry, winner = self.phones[phone].match.rounds[place].entry, self.rounds[place][0]
        if points is None:
            self.phones[phone].does("undo", entry=entry)
            del self.rounds[place]
        else:
            self.phones[phone].does("correctround", entry=entry, winner=winner, points=points)
            self.rounds[place][1] = points
        self.judge()

    @precondition(lambda self: self.night.shared and self.duels and not self.cut_off)
    @rule(phone=phones, pick=picks)
    def undo_a_duel(self, phone, pick):
        place = pick % len(self.duels)
        self.phones[phone].does("undo", entry=self.phones[phone].match.duels[place].entry)
        del self.duels[place]

    @precondition(lambda self: self.night.shared and self.winner is None)
    @rule(phone=phones, pick=picks)
    def someone_comes_or_goes(self, phone, pick):
        seat = pick % min(self.seats + 1, 5)
        if seat == self.seats:
            self.phones[phone].does("addplayer", name=f"Late {seat}")
            self.names.append(f"Late {seat}")
        elif seat in self.out or len(self.playing) > 2:
            self.phones[phone].does("sitout", seat=seat, out=seat not in self.out)
            self.out ^= {seat}
            self.judge()
            self.pair = None if seat in (self.pair or ()) else self.pair

    @while_up("shared")
    @rule(phone=phones, pick=picks)
    def rename_someone_for_good(self, phone, pick):
        seat, self.renames = pick % self.seats, self.renames + 1
        old, self.names[seat] = self.names[seat], f"Name {self.renames}"
        self.phones[phone].does("rename", name=old, to=self.names[seat])
        known = {each.name for match in saved_matches(self.night.store) for each in match.players}
        assert old not in known

    def sheet(self):
        return copy.deepcopy((self.names, self.out, self.winner, self.rounds, self.duels))

    @precondition(lambda self: not self.pair)
    @rule()
    def back_up(self):
        self.backup = (make_backup(self.folder, None).data, self.sheet())

    @precondition(lambda self: self.backup)
    @rule()
    def restore(self):
        restore_backup(self.backup[0], self.folder, None)
        self.names, self.out, self.winner, self.rounds, self.duels = copy.deepcopy(self.backup[1])
        self.pair, self.unheard, self.cut_off = None, [], None
        self.night.wait()

    @while_up("shared", "unit")
    @rule(launcher=st.booleans())
    def start_a_new_match(self, launcher):
        self.begin(launcher)

    @while_up("shared")
    @invariant()
    def the_sheet_is_the_models(self):
        match = self.phones[0].match
        assert [[each.winner, each.points] for each in match.rounds] == self.rounds
        assert [[d.report and d.report.id, d.winner] for d in match.duels] == self.duels
        assert (list(match.scores), match.winner, {*match.out}) == (
            self.add_up()[0],
            self.winner,
            self.out,
        )
        assert match.names == self.names
        assert (match.showdown and list(match.showdown.seats.values())) == self.pair
        assert self.phones[0].warnings == ()
        saved = self.night.store.latest("page")
        assert (saved.scores, saved.duels) == (match.scores, match.duels)


TestGameNight = GameNight.TestCase
TestGameNight.settings = settings(
    max_examples=int(os.environ.get("NIGHTS", "8")), stateful_step_count=30, database=None
)
