"""The web app: its files, and its one page for every path that it routes itself."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from potato.server.errors import error_reply

STATIC = Path(__file__).with_name("static")
API_PREFIXES = ("/api/", "/v1/")


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        if "\0" in path:
            raise HTTPException(404)
        response = await super().get_response(path, scope)
        # File names stay the same from build to build, so a browser has to ask before reusing one.
        response.headers["cache-control"] = "no-cache"
        return response


def serve_pages(app: FastAPI) -> None:
    assets = _Assets(directory=STATIC / "assets", check_dir=False)
    app.mount("/assets", GZipMiddleware(assets, compresslevel=4))

    @app.exception_handler(404)
    async def page(request: Request, _error: Exception) -> Response:
        path: str = request.scope["path"]
        if request.method not in ("GET", "HEAD") or path.startswith((*API_PREFIXES, "/assets/")):
            return error_reply(404, "There is no such route. See /api/openapi.json.")
        # A relative base lets the app work under any prefix, with no setting.
        base = "../" * (path.count("/") - 1) or "./"
        html = (STATIC / "index.html").read_text(encoding="utf-8")
        return HTMLResponse(html.replace('<base href="/"', f'<base href="{base}"', 1))
