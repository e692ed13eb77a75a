"""The calls of GitHub's REST API that the action makes, on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "maintainer", "type": "User"}
WRITERS = {"workflow-token": BOT, "personal-token": PERSON}
LONGEST_COMMENT = 65536


class MockApi:
    def __init__(self):
        self.comments = []
        self.calls = []
        api = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                token = self.headers.get("Authorization", "").removeprefix("Bearer ")
                status, value = api.answer(self.command, self.path, token, json.loads(sent or "{}"))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(value).encode())

            do_GET = do_POST = do_PATCH = answer

            def log_message(self, *_):
                pass

        self.server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def add(self, user, body):
        self.comments.append({"id": len(self.comments), "user": user, "body": body})
        return self.comments[-1]

    def answer(self, method, target, token, sent):
        self.calls.append(method)
        url, user = urlsplit(target), WRITERS.get(token)
        if url.path == "/user":
            return (200, user) if user == PERSON else (403, {})
        if method != "GET" and user is None:
            return 403, {"message": "Resource not accessible by integration"}
        if len(sent.get("body", "")) > LONGEST_COMMENT:
            return 422, {}
        if url.path == "/repos/owner/kernels/issues/7/comments":
            if method == "POST":
                return 201, self.add(user, sent["body"])
            query = {key: int(value) for key, (value,) in parse_qs(url.query).items()}
            size = min(query.get("per_page", 30), 100)
            return 200, self.comments[size * (query.get("page", 1) - 1) :][:size]
        if found := re.fullmatch(r"/repos/owner/kernels/issues/comments/(\d+)", url.path):
            self.comments[int(found[1])].update(sent)
            return 200, self.comments[int(found[1])]
        return 404, {}
