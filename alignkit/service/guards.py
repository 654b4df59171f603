"""Who may ask the service, and how much."""

import asyncio
import ipaddress
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request

from alignkit.core.errors import InputError

OPENREFINE = ("http://127.0.0.1:3333", "http://localhost:3333")
MOST_BYTES = 1 << 20
BODY_SECONDS = 10
SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Access:
    """Where the service listens, the other names it goes by, and the pages that may call it."""

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    hosts: Sequence[str] = ()
    origins: Sequence[str] = ()

    def __post_init__(self) -> None:
        try:
            local = ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            raise InputError(f"--host takes an IP address, not {self.host!r}.") from None
        if (self.token or not local) and len(self.token or "") < SHORTEST_TOKEN:
            raise InputError(
                f"A service on {self.host} needs a token of {SHORTEST_TOKEN} characters or more. "
                "Set ALIGNKIT_TOKEN, for example to the output of `openssl rand -hex 16`."
            )
        for name in self.hosts:
            if not re.fullmatch(r"[\w.-]+|\[[\da-f:]+\]", name):
                raise InputError(f"--allow-host takes a name without a port, not {name!r}.")
        for origin in self.origins:
            if not re.fullmatch(r"https?://[\w.:\[\]-]+", origin, re.ASCII):
                raise InputError(
                    f"--allow-origin takes one origin, as in https://refine.example:8443, not "
                    f"{origin!r}."
                )

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def pages(self) -> list[str]:
        return [*OPENREFINE, *self.origins]

    def middleware(self) -> list[Middleware]:
        """Checking the Host keeps out a page whose own name was pointed at this machine."""
        hosts = ["127.0.0.1", "localhost", self.url_host, *self.hosts]
        return [
            Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False),
            Middleware(
                CORSMiddleware,
                allow_origins=self.pages,
                allow_methods=["GET", "POST"],
                allow_headers=["Authorization"],
            ),
        ]

    def admit(self, request: Request, public: bool) -> None:
        """CORS would only hide the answer from a foreign page, so its request is refused here."""
        if (origin := request.headers.get("origin")) and origin not in self.pages:
            raise HTTPException(403, "This origin may not call the service. See --allow-origin.")
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = bearer or request.query_params.get("token", "")
        asked = self.token and (given or not public)
        if asked and not secrets.compare_digest(given.encode(), str(self.token).encode()):
            message = "Send the token as `Authorization: Bearer TOKEN`, or as ?token=TOKEN."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


async def bounded_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"A request may have {MOST_BYTES:,} bytes. Send fewer queries.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The request did not arrive within {BODY_SECONDS} s.") from None
    return bytes(body)
