"""Refuse requests that another site's page makes from the user's browser."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from .app import answer


class SameOriginOnly:
    """Another site can point its own name at this computer, so the Host must be an address, or a name that we know."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app = app
        self._names = {"localhost", host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (fault := self._fault(Headers(scope=scope), scope["path"])):
            await answer({"error": fault}, 403)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _fault(self, headers: Headers, path: str) -> str | None:
        host = headers.get("host", "")
        if not self._is_ours(host):
            return "This page answers only to its own address. To reach it by a name, pass that name as --host."
        is_other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if is_other_site or headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Requests from other sites' pages are refused."
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
