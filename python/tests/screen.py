"""A virtual screen, with its pixels and its keyboard."""

import os
import struct
import subprocess
import time

import numpy as np
import pytest


class Screen:
    def __init__(self, file, display):
        self.file, self.environment = file, {**os.environ, "DISPLAY": display}

    def pixels(self):
        data = self.file.read_bytes()
        header = struct.unpack(">25I", data[:100])
        start = header[0] + 12 * header[19]
        return np.frombuffer(data[start:], np.uint8).reshape(header[5], header[4], 4)[..., 2::-1]

    def tool(self, *words):
        command = ["xdotool", *words]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=60)

    def press(self, key):
        self.tool("mousemove", "10", "10", "key", key)

    def start(self, *command):
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=self.environment, stdout=pipe, text=True)

    def await_picture(self, expected):
        for _ in range(600):
            if np.array_equal(self.pixels()[: expected.shape[0], : expected.shape[1]], expected):
                return
            time.sleep(0.05)
        pytest.fail("the picture never appeared")
