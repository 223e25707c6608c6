"""A server whose time of day the test can step."""
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from capped import SANITIZED
from server import ROOT, Server


class ShiftedClock:
    def __init__(self, test):
        if SANITIZED:
            raise unittest.SkipTest("the sanitizers allow no preloaded library")
        self._test = test
        folder = Path(test.enterContext(tempfile.TemporaryDirectory()))
        subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "clock.so", ROOT / "bench/shifted_clock.c"],
                       check=True)
        self._file = test.enterContext((folder / "shift").open("wb", buffering=0))
        self.shift(0)
        self.environment = mock.patch.dict(os.environ, LD_PRELOAD=str(folder / "clock.so"),
                                           BERTH_CLOCK_SHIFT=self._file.name)

    def serve(self, config=""):
        with self.environment:
            return self._test.enterContext(Server(config))

    def shift(self, seconds):
        os.pwrite(self._file.fileno(), struct.pack("q", seconds), 0)
