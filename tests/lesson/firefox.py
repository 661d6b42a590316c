"""The few calls of Playwright's Page that the tests use, for a stock Firefox, by WebDriver BiDi."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
KEYS = {
    "Enter": "\ue006",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowRight": "\ue014",
}


@contextmanager
def launch(executable, profile, preferences=()):
    settings = (OFFLINE | dict(preferences)).items()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in settings]
    (profile / "user.js").write_text("\n".join(lines), encoding="utf-8")
    options = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with (
        open(profile / "log", "w", encoding="utf-8") as log,
        subprocess.Popen([executable, *options], stdout=log, stderr=subprocess.PIPE) as process,
    ):
        try:
            found = (re.search(rb"BiDi listening on (\S+)", line) for line in process.stderr)
            address = next(filter(None, found))[1].decode()
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


class Firefox:
    """One tab at a time. `errors` collects what scripts throw or log."""

    def __init__(self, socket):
        self.socket, self.ids, self.errors, self.keyboard, self.tab = (
            socket,
            count(),
            [],
            self,
            None,
        )
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])

    def send(self, method, **params):
        id = next(self.ids)
        self.socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=120))).get("id") != id:
            self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def new_page(self, viewport):
        if self.tab:
            self.send("browsingContext.close", context=self.tab)
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        self.set_viewport_size(viewport)
        return self

    def set_viewport_size(self, viewport):
        self.send("browsingContext.setViewport", context=self.tab, viewport=viewport)

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.tab, wait="complete")

    def evaluate(self, function, argument=None):
        expression = f"JSON.stringify(({function})({json.dumps(argument)}) ?? null)"
        target = {"context": self.tab}
        reply = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def focus(self, selector):
        self.evaluate("selector => document.querySelector(selector).focus()", selector)

    def click(self, selector):
        self.focus(selector)
        self.press("Enter")

    def fill(self, selector, text):
        self.focus(selector)
        self.evaluate("() => document.activeElement.select()")
        self.press(*text)

    def press(self, *keys):
        strokes = [
            {"type": way, "value": KEYS.get(key, key)}
            for key in keys
            for way in ("keyDown", "keyUp")
        ]
        actions = [{"type": "key", "id": "keyboard", "actions": strokes}]
        self.send("input.performActions", context=self.tab, actions=actions)
