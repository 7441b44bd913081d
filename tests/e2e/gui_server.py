"""A running `dwell gui`, and the questions that its page would ask."""

import http.client
import json
import re
import signal
from pathlib import Path
from urllib.parse import urlsplit


class Gui:
    def __init__(self, user, *arguments, command=("dwell", "gui"), **how):
        self.process = user.start(*command, *arguments, **how)
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.stderr.read()
        self.parts = urlsplit(self.address)

    def send(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.parts.port, timeout=60)
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()

    def ask(self, ask, *results, **question):
        body = json.dumps({"ask": ask, "results": [str(each) for each in results], **question})
        return json.loads(self.send(f"/ask?{self.parts.query}", body)[1])

    def start(self):
        return start_of(self.send(f"/?{self.parts.query}")[1])

    def children(self):
        tasks = Path(f"/proc/{self.process.pid}/task")
        return [pid for each in tasks.glob("*/children") for pid in each.read_text().split()]

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        messages = self.process.communicate(timeout=30)[1]
        assert self.process.returncode == 0 and "Sanitizer" not in messages, messages
        assert "runtime error" not in messages, messages
        return messages


def start_of(page):
    return json.loads(re.search(r'<script id="start"[^>]*>(.*?)</script>', page, re.S)[1])
