"""Headless Chromium, driven over a pipe, with no way out to the network."""

import json
import os
import subprocess

FLAGS = "--headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run"


class Browser:
    def __init__(self, profile):
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        redirect = f'exec chromium "$@" 3<&{their_input} 4>&{their_output}'
        flags = [
            *FLAGS.split(),
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--remote-debugging-pipe",
            f"--user-data-dir={profile}",
        ]
        self.process = subprocess.Popen(
            ["bash", "-c", redirect, "bash", *flags],
            pass_fds=(their_input, their_output),
            stderr=subprocess.DEVNULL,
        )
        os.close(their_input)
        os.close(their_output)
        self.output, self.input = our_output, our_input
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=1280,
            height=900,
            deviceScaleFactor=1,
            mobile=False,
        )

    def receive(self):
        while b"\0" not in self.unread:
            piece = os.read(self.input, 1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        os.write(
            self.output,
            json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode()
            + b"\0",
        )
        while "id" not in (message := self.receive()):
            pass
        return message["result"]

    def open(self, file):
        self.url, self.events = file.as_uri(), []
        assert "errorText" not in self.call("Page.navigate", url=self.url), self.url
        while self.value("document.readyState + location.href") != "complete" + self.url:
            pass

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def complaints(self):
        """All that the page has logged or thrown, and each request but its own."""
        self.value("0")
        kinds = "Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"
        urls = [
            event["params"]["request"]["url"]
            for event in self.events
            if event.get("method") == "Network.requestWillBeSent"
        ]
        return [event for event in self.events if event.get("method") in kinds] + [
            url for url in urls if url not in (self.url, "data:,")
        ]

    def close(self):
        os.close(self.output)
        self.process.wait(60)
        os.close(self.input)
