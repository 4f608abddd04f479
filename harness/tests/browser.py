"""Just enough WebDriver to use a page in headless Chromium."""

import base64
import json
import os
import re
import shutil
import subprocess
import urllib.request

ENTER = "\ue007"


class Browser:
    def __init__(self, profile):
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        port = next(found for line in self.driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
        self.url = f"http://127.0.0.1:{port[1]}/session"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                 "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                 "--window-size=1440,760", f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                   "goog:loggingPrefs": {"browser": "SEVERE"}}
        try:
            self.url += "/" + self.send("", capabilities={"alwaysMatch": options})["sessionId"]
        except Exception:
            self.driver.terminate()
            raise

    def send(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        with self.opener.open(urllib.request.Request(self.url + path, data, method=method), timeout=120) as reply:
            return json.load(reply)["value"]

    def close(self):
        try:
            self.send("", "DELETE")
        finally:
            self.driver.terminate()
            self.driver.communicate()

    def visit(self, path):
        self.send("/url", url=path.as_uri())

    def run(self, script, *arguments):
        return self.send("/execute/sync", script=script, args=arguments)

    def texts(self, selector):
        """Read after the next frame, by when a scroll has been drawn."""
        return self.send("/execute/async", args=[selector], script="""const [selector, done] = arguments;
            requestAnimationFrame(() => done([...document.querySelectorAll(selector)].map(e => e.textContent)))""")

    def element(self, xpath):
        self.texts("none")
        return "/element/" + next(iter(self.send("/element", using="xpath", value=xpath).values()))

    def click(self, xpath):
        self.send(self.element(xpath) + "/click")

    def type(self, xpath, text):
        self.send(self.element(xpath) + "/value", text=text)

    def errors(self):
        return self.send("/se/log", type="browser")

    def screenshot(self, path):
        self.texts("none")
        path.write_bytes(base64.b64decode(self.send("/screenshot", "GET")))
