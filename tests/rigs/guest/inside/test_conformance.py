import pytest

from tests.hw.conformance import Conformance
from tests.rigs.guest.sim_rig import SimRig


class TestWithKernelPwm(Conformance):
    pass


class TestWithSoftwarePwm:
    @pytest.fixture
    def rig(self, backend, hands):
        return SimRig(backend, hands, pwm="software")

    test_servo_steps = Conformance.test_servo_positions_100_us_apart_are_distinct
    test_start_and_stop = Conformance.test_tones_and_servo_pulses_start_and_stop_independently
    test_in_time = Conformance.test_pulses_with_time_to_spare_start_before_their_deadline
    test_close = Conformance.test_close_turns_everything_off_and_says_no_more
