"""Health checks and Prometheus metrics. No metric is labelled with anything that a tenant or a caller chose."""

import hmac
import time
from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellkept.entries.caller import Core
from wellkept.http.gate import Gate, secret_of
from wellkept.http.options import Options
from wellkept.storage.schema.access import organizations
from wellkept.storage.schema.jobs import jobs
from wellkept.types.errors import Forbidden, Unavailable

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Monitoring(Collector):
    def __init__(self, core: Core, options: Options, gate: Gate) -> None:
        self._core = core
        self._scrape_token = options.metrics_token.encode()
        self._gate = gate
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        about = "How long requests took."
        self.requests = Histogram(
            "wellkept_request_seconds", about, ["route", "status"], buckets=_BUCKETS, registry=self._registry
        )

    def routes(self) -> list[Route]:
        return [Route("/healthz", self._alive), Route("/readyz", self._ready), Route("/metrics", self._metrics)]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._core.database.read() as conn:
            counts = dict(conn.execute(select(jobs.c.state, func.count()).group_by(jobs.c.state)).all())
        waiting = GaugeMetricFamily("wellkept_jobs", "Background jobs in the store.", labels=["state"])
        for state in ("queued", "running", "failed"):
            waiting.add_metric([state], counts.get(state, 0))
        yield waiting
        ready = self._core.searcher.encoder.problem is None
        yield GaugeMetricFamily("wellkept_encoder_ready", "Whether searches use the encoder.", value=ready)

    async def _alive(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    def _ready(self, request: Request) -> Response:
        try:
            with self._core.database.read() as conn:
                conn.execute(select(organizations.c.epoch).limit(1))
        except Unavailable:
            raise Unavailable("The database can't be reached.") from None  # Anyone may ask, so not where it is.
        encoder = self._core.searcher.encoder
        return JSONResponse({"status": "degraded" if encoder.enabled and encoder.problem else "ok"})

    def _metrics(self, request: Request) -> Response:
        """The figures cover every organization, so they are for whoever runs the server."""
        if not (self._scrape_token and hmac.compare_digest(secret_of(request).encode(), self._scrape_token)):
            actor = self._gate.credential(request, ("token", "backend")).actor
            if not actor.owner or actor.agent is not None:
                raise Forbidden("Metrics need the owner's token, or the one in WELLKEPT_METRICS_TOKEN.")
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)


class Timed:
    def __init__(self, app: ASGIApp, requests: Histogram) -> None:
        self._app = app
        self._requests = requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, watched)
        finally:
            # The route's pattern, never the path, which may hold ids and the names of notes.
            route = scope.get("wellkept.route") or getattr(scope.get("route"), "path", "other")
            self._requests.labels(route, status).observe(time.perf_counter() - started)
