"""What the server and the labelling page share: one form of error, a limit on requests, and static files."""

import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from .. import __version__
from ..data.json_text import to_json
from ..models.forwarded import Forwarded

MAX_REQUEST_BYTES = 1_000_000

_STATIC = Path(__file__).with_name("static")
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_GRACE_SECONDS = 5


def new_app(**options: Forwarded) -> FastAPI:
    """Every error is answered as Hugging Face's endpoints do, with {"error": cause}."""
    app = FastAPI(title="hf_fewshot_ner", version=__version__, redoc_url=None, **options)
    app.add_middleware(_SizeLimit)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        return answer({"error": error.detail}, error.status_code, **error.headers or {})

    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        if isinstance(error.body, bytes):
            return answer({"error": "Send JSON, with the header Content-Type: application/json."}, 415)
        if fault["type"] == "json_invalid":
            return answer({"error": f"The body is not valid JSON: {fault['ctx']['error']}."}, 400)
        place = ".".join(map(str, fault["loc"][1:])) or "body"
        return answer({"error": f"{place[:200]}: {fault['msg'].removeprefix('Value error, ')}."}, 422)

    return app


def answer(content: object, status: int = 200, **headers: str) -> Response:
    return Response(to_json(content), status, headers, "application/json")


def page(name: str) -> Response:
    return FileResponse(_STATIC / name, headers=_PAGE_HEADERS)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Return the socket and its URL. Port 0 is any that is free."""
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer would wait 40 ms
    return listener, f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}"


def new_server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_GRACE_SECONDS))


class _SizeLimit:
    """Refuses a large body by its header, or as soon as that much of it has come."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def receive_within_limit() -> Forwarded:
            nonlocal size
            announced = Headers(scope=scope).get("content-length", "0")
            if int(announced) <= MAX_REQUEST_BYTES:
                message = await receive()
                size += len(message.get("body", b""))
                if size <= MAX_REQUEST_BYTES:
                    return message
            raise HTTPException(413, f"The request is over the limit of {MAX_REQUEST_BYTES:,} bytes.")

        await self._app(scope, receive_within_limit if scope["type"] == "http" else receive, send)
