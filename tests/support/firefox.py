"""Headless Firefox, driven through WebDriver BiDi on a WebSocket of the loopback interface."""

import base64
import json
import os
import re
import socket
import struct
import subprocess
import time

from support.browser import PATIENCE, Browser
from support.tools import need

KEY_CODES = {"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Escape": "\ue00c",
             "ArrowLeft": "\ue012", "ArrowUp": "\ue013", "ArrowRight": "\ue014",
             "ArrowDown": "\ue015"}
MASK = 0x5a
PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0, "fission.autostart": False,
               "dom.ipc.processPrelaunch.enabled": False, "browser.cache.disk.enable": False}


class WebSocket:
    """As much of one as carries whole messages of text."""

    def __init__(self, port, path):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        key = base64.b64encode(os.urandom(16)).decode()
        self.socket.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n"
                            "Upgrade: websocket\r\nConnection: Upgrade\r\n"
                            f"Sec-WebSocket-Key: {key}\r\n"
                            "Sec-WebSocket-Version: 13\r\n\r\n".encode())
        assert b" 101 " in self.stream.readline()
        while self.stream.readline().strip():
            pass

    def send(self, text):
        """A client must mask what it sends, with any four bytes."""
        data = bytes(byte ^ MASK for byte in text.encode())
        size = (struct.pack("B", 0x80 | len(data)) if len(data) < 126
                else struct.pack(">BH", 0x80 | 126, len(data)))
        self.socket.sendall(b"\x81" + size + bytes([MASK] * 4) + data)

    def receive(self):
        head = self.stream.read(2)
        assert head[:1] == b"\x81", "Firefox has ended"
        size = head[1]
        if size >= 126:
            size = int.from_bytes(self.stream.read(2 if size == 126 else 8), "big")
        return self.stream.read(size)

    def close(self):
        self.stream.close()
        self.socket.close()


def plain(remote):
    """A value of the page's, from the form in which BiDi sends it."""
    if remote["type"] == "array":
        return [plain(item) for item in remote["value"]]
    if remote["type"] == "object":
        return {name: plain(item) for name, item in remote["value"]}
    return 0 if remote == {"type": "number", "value": "-0"} else remote.get("value")


class Firefox(Browser):
    def __init__(self, directory, scheme):
        super().__init__()
        preferences = {**PREFERENCES,
                       "layout.css.prefers-color-scheme.content-override": int(scheme == "light")}
        (directory / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()))
        with (directory / "log").open("w") as log:
            self.process = subprocess.Popen(
                [need("firefox-esr"), "--headless", "--no-remote", "--profile", directory,
                 "--remote-debugging-port", "0"], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={**os.environ, "HOME": str(directory)})
        try:
            self.connect(directory / "log")
        except BaseException:
            self.process.kill()
            raise

    def connect(self, log):
        deadline = time.monotonic() + PATIENCE
        while not (listening := re.search(rb"ws://127.0.0.1:(\d+)\n", log.read_bytes())):
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_bytes()
            time.sleep(0.05)
        self.socket, self.sent, self.context = WebSocket(int(listening[1]), "/session"), 0, None
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"],
                  contexts=[self.context])

    def close(self):
        try:
            self.call("browser.close")
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.socket.close()

    def call(self, method, **params):
        self.sent += 1
        self.socket.send(json.dumps({"id": self.sent, "method": method, "params": params}))
        while (message := json.loads(self.socket.receive())).get("id") != self.sent:
            if message["method"] == "log.entryAdded":
                self.complaints.append(message["params"])
            # Its own search field loads a font from a data: URL.
            elif not (url := message["params"]["request"]["url"]).startswith("data:font/"):
                self.requests.append(url)
        assert message["type"] == "success", message
        return message["result"]

    def load(self, url, width, height):
        self.call("browsingContext.setViewport", context=self.context,
                  viewport={"width": width, "height": height})
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        answer = self.call("script.evaluate", expression=expression, awaitPromise=True,
                           target={"context": self.context})
        assert answer["type"] == "success", answer
        return plain(answer["result"])

    def perform(self, device, actions):
        self.call("input.performActions", context=self.context,
                  actions=[{"type": device, "id": device, "actions": actions}])

    def mouse(self, actions):
        self.perform("pointer", [
            {"type": "pointerMove", "x": round(x), "y": round(y)} if action == "move"
            else {"type": f"pointer{action.title()}", "button": 0} for action, x, y in actions])

    def key(self, key, with_shift):
        codes = [KEY_CODES.get(name, name) for name in ["Shift"] * with_shift + [key]]
        self.perform("key", [{"type": "keyDown", "value": code} for code in codes] +
                     [{"type": "keyUp", "value": code} for code in reversed(codes)])

    def screenshot(self):
        answer = self.call("browsingContext.captureScreenshot", context=self.context)
        return base64.b64decode(answer["data"])
