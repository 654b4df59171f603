"""Runs the service until it is stopped."""

import logging
import socket
from pathlib import Path

import polars as pl
import uvicorn

from alignkit.api import open_run
from alignkit.core.errors import InputError
from alignkit.entities.merge import Merge
from alignkit.runs.alignment import Run
from alignkit.service.app import Service
from alignkit.service.catalogue import Catalogue
from alignkit.service.guards import Access

MOST_CONNECTIONS = 128  # beyond these the answer is 503, so that memory stays bounded


def serve(
    folder: Path, access: Access, port: int, graph: str | None, name_column: str | None
) -> None:
    stored = open_run(folder)
    name = folder.resolve().name
    service = Service(name, stored.scorer, catalogue_of(stored), access, graph, name_column)
    with listening(access, port) as listener:
        url = f"http://{access.url_host}:{listener.getsockname()[1]}"
        logging.getLogger("alignkit").info(
            "Serving %s/lookup and %s/reconcile, where a query stands for the column %s. "
            "Ctrl-C stops it.",
            *(url, url, service.name_column),
        )
        server_of(service).run([listener])


def catalogue_of(stored: Run | Merge) -> Catalogue:
    """A run's candidates are its targets, and a merge's are its entities."""
    if isinstance(stored, Merge):
        entities = pl.Series(stored.entity).cast(pl.String)
        return Catalogue(stored.collection.graphs.values(), entities)
    target = stored.problem.target
    return Catalogue([target], target.id_column)


def listening(access: Access, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        listener = socket.create_server((access.host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen: {error.strerror}. Check --port and --host.") from None
    # Without this, each answer on a connection that is kept open waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_of(service: Service) -> uvicorn.Server:
    """It logs no requests, since their addresses may hold a token and people's data."""
    config = uvicorn.Config(
        service.app(),
        access_log=False,
        log_level=logging.WARNING,
        limit_concurrency=MOST_CONNECTIONS,
        ws="none",
    )
    return uvicorn.Server(config)
