"""Keeps one comment on a pull request, through GitHub's REST API."""

import itertools
import json
import urllib.error
import urllib.request
from dataclasses import dataclass
from typing import Any, Optional

PAGE = 100
TIMEOUT_SECONDS = 30


@dataclass
class Comment:
    api: str
    token: str
    repository: str
    pull_request: int
    marker: str  # its first line, which does not show

    def call(self, method: str, path: str, body: Optional[str] = None) -> Any:
        request = urllib.request.Request(
            self.api + path,
            data=None if body is None else json.dumps({"body": body}).encode(),
            headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
            method=method,
        )
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return json.load(response)

    @property
    def thread(self) -> str:
        return f"/repos/{self.repository}/issues/{self.pull_request}/comments"

    def is_own(self, user: dict[str, Any]) -> bool:
        try:
            return bool(user.get("login") == self.call("GET", "/user")["login"])
        except urllib.error.HTTPError as error:
            # The token of a workflow or of an app is no user's.
            if error.code != 403:
                raise
            return user.get("type") == "Bot"

    def find(self) -> Optional[int]:
        for page in itertools.count(1):
            comments = self.call("GET", f"{self.thread}?per_page={PAGE}&page={page}")
            for one in comments:
                # Anyone can type the marker.
                if one["body"].startswith(self.marker) and self.is_own(one["user"] or {}):
                    return int(one["id"])
            if len(comments) < PAGE:
                break
        return None

    def keep(self, text: str, is_news: bool) -> None:
        """Brings it up to date. It is first made for news."""
        body = f"{self.marker}\n{text}"
        if (number := self.find()) is not None:
            self.call("PATCH", f"/repos/{self.repository}/issues/comments/{number}", body)
        elif is_news:
            self.call("POST", self.thread, body)
