import pytest

from tests.hw.conformance import Conformance
from tests.rigs.pigpio.rig import PigpioRig


class TestPigpio(Conformance):
    @pytest.fixture
    def rig(self):
        return PigpioRig()
