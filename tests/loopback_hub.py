"""As much of the Hugging Face Hub as a push and a download need, on 127.0.0.1."""

import base64
import contextlib
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

COMMIT = "a" * 40


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(data), "X-Repo-Commit": COMMIT} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def do_POST(self):
        body, url = self.rfile.read(int(self.headers["Content-Length"])), self.server.url
        if self.path == "/api/repos/create":
            request = json.loads(body)
            name = f"{request.get('organization') or 'me'}/{request['name']}"
            if name not in self.server.repos and (request.get("private") or request.get("visibility") == "private"):
                self.server.private.add(name)
            self.server.repos.setdefault(name, {})
            return self.reply({"url": f"{url}/{name}"})
        if "/preupload/" in self.path:
            files = [file | {"uploadMode": "regular", "shouldIgnore": False} for file in json.loads(body)["files"]]
            return self.reply({"files": files})
        if match := re.match("/api/models/(.+)/commit/", self.path):
            if match[1].endswith("full"):
                return self.reply({"error": "Storage quota exceeded"}, 403)
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    self.server.repos[match[1]][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            return self.reply({"commitUrl": f"{url}/{match[1]}/commit/{COMMIT}", "commitOid": COMMIT})
        return self.reply({})

    def do_GET(self):
        match = re.fullmatch(r"(/api/models)?/([^/]+/[^/]+)(?:/(\w+)/[^/]+/?(.*))?", unquote(urlparse(self.path).path))
        if not match or (files := self.server.repos.get(match[2])) is None:
            return self.reply({}, 404, **{"X-Error-Code": "RepoNotFound"})
        if match[3] == "tree" and not match[4]:
            return self.reply(
                [{"type": "file", "path": name, "size": len(files[name]), "oid": COMMIT} for name in files]
            )
        if match[1] and match[3] != "tree":
            facts = {"id": match[2], "sha": COMMIT, "private": match[2] in self.server.private}
            return self.reply(facts | {"siblings": [{"rfilename": name} for name in files]})
        if match[4] not in files:
            return self.reply({}, 404, **{"X-Error-Code": "EntryNotFound"})
        return self.reply(files[match[4]], ETag=f'"{hashlib.sha1(files[match[4]]).hexdigest()}"')

    do_HEAD = do_GET


@contextlib.contextmanager
def loopback_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.repos, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        server.private = set()
        server.env = {
            "HF_ENDPOINT": server.url,
            "HF_TOKEN": "hf_dummy",
            "HF_HUB_DISABLE_XET": "1",
            "NO_PROXY": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
