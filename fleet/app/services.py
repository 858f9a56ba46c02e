"""The services of one process, wired together. Every interface is handed this."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

from authoring.model.client import Model, ModelSettings
from fleet.accounts.audit import AuditTrail
from fleet.accounts.keys import Keys, key_in
from fleet.accounts.members import Members
from fleet.accounts.sign_ins import SignIns
from fleet.alerts import credentials
from fleet.alerts.catalog import Alerts
from fleet.alerts.checking import AlertChecker
from fleet.alerts.delivery import Deliverer
from fleet.alerts.destinations import Destinations
from fleet.alerts.hosts import Hosts
from fleet.alerts.sending import Sender
from fleet.app.metrics import add_gauges
from fleet.app.readiness import Readiness
from fleet.app.settings import Settings, load
from fleet.core.background import repeat, running
from fleet.core.encryption import SecretKeys
from fleet.core.errors import CannotStart, FleetError, Unavailable
from fleet.core.fairness import Shares, Turns
from fleet.core.metrics import Metrics
from fleet.core.rates import Rates
from fleet.core.uploads import Uploads
from fleet.evals.authoring import Authoring
from fleet.evals.backfills import Backfills
from fleet.evals.catalog import Catalog
from fleet.evals.checkers import Checkers
from fleet.evals.masking import MaskingService
from fleet.evals.profiles import Profiles
from fleet.evals.programs import Programs
from fleet.ingest.deleting import Deleter
from fleet.ingest.documents import Documents
from fleet.ingest.due import Patience
from fleet.ingest.events import Events
from fleet.ingest.feedback import FeedbackService
from fleet.ingest.files import Files
from fleet.ingest.planning import Planner
from fleet.ingest.retention import Retention
from fleet.ingest.reviews import Reviews
from fleet.ingest.scoring import Scoring
from fleet.ingest.settling import Settler
from fleet.ingest.traces.spans import Spans
from fleet.results.agreements import Agreements
from fleet.results.boards import Boards
from fleet.results.choices import FilterChoices
from fleet.results.conversation.service import Conversations
from fleet.results.dashboards import Dashboards
from fleet.results.explain import Explainer
from fleet.results.links import Site
from fleet.results.listings import Results
from fleet.results.rolling_up import RollUps
from fleet.results.sessions import Sessions
from fleet.scheduling.completions import Completions
from fleet.scheduling.dispatch import Dispatch, LocalDispatch
from fleet.scheduling.queue import JobQueue
from fleet.scorers.evaluator_settings import EvaluatorSettings
from fleet.scorers.hosted import HostedEvals
from fleet.scorers.workers import Workers
from fleet.store.accounts import own_keys
from fleet.store.database import Database, open_postgres, open_sqlite
from fleet.store.migrate import migrate, require_secret_key
from sandbox.runs.runner import Runner


class Services:
    """Nothing happens in the background outside `working`, so a test can take each step itself."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        dispatch: Dispatch,
        runner: Runner,
        checkers: Checkers,
        admin_key: str | None,
    ) -> None:
        self.settings = settings
        self.database = database
        self.readiness = Readiness(database, runner)
        self.metrics = Metrics()
        add_gauges(self.metrics, database, runner.pool)
        self.uploads = Uploads()
        self.rates = Rates(
            settings.requests_per_second, settings.open_calls, settings.questions_per_hour
        )
        self._dispatch = dispatch
        self._drained = False
        self._completions = Completions(database, self._why_nothing_finishes)

        programs, on_finish = Programs(database, checkers), self._completions.wake.set
        self.masking = MaskingService(database, programs, runner)
        self.hosted = HostedEvals(
            database,
            dispatch,
            runner,
            programs,
            self.masking,
            self.readiness,
            self.metrics,
            settings.retry_seconds,
            on_finish,
        )
        self.workers = Workers(database, settings.lease_seconds, on_finish)
        self._queue = queue = JobQueue(dispatch, settings.max_backlog, [self.hosted, self.workers])
        self._evaluator = None
        if (outside := load(EvaluatorSettings)).endpoint:
            from fleet.scorers.evaluator import OutsideEvaluator

            retry_seconds = settings.retry_seconds
            self._evaluator = OutsideEvaluator(outside, database, self.uploads, retry_seconds)
            queue.scorers.append(self._evaluator)

        self.keys = Keys(database, admin_key)
        self.sign_ins = SignIns(database, self.keys)
        self.members = Members(database, has_provider=bool(settings.oidc_issuer))
        self.provider = None
        if settings.oidc_issuer:
            from fleet.accounts.provider import Provider

            self.provider = Provider(
                settings.oidc_issuer,
                settings.oidc_client_id.strip(),
                settings.oidc_client_secret.get_secret_value().strip(),
                settings.oidc_scopes,
                settings.oidc_groups_claim,
            )
        self.audit = AuditTrail(database)
        self.results = Results(database, self._completions)
        self.sessions = Sessions(database)
        self.dashboards = Dashboards(database)
        self.boards = Boards(database, self.results)
        self.choices = FilterChoices(database)
        self.conversations = Conversations(database)
        self.agreements = Agreements(database)
        self.explainer = Explainer(database)

        # A decoded request takes many times its size, so only a few are decoded at once.
        turns = Turns(Shares[str](usual=4, most=8))
        waits = settings.settle_seconds, settings.open_turn_seconds, settings.max_wait_seconds
        patience = Patience(*(timedelta(seconds=seconds) for seconds in waits))
        self.settler = Settler(database, queue, self.metrics, Planner(patience), self._inactivity)
        self.documents = Documents(database, queue, self.results, turns)
        self.files = Files(self.documents, turns)
        self.scoring = Scoring(database, checkers, programs, runner, turns)
        self.events = Events(database, queue, self.settler, turns, settings.settle_seconds)
        self.spans = Spans(database, queue, turns, self.metrics, patience)
        self.feedback = FeedbackService(database, turns)
        retention = Retention(database, settings.retention_days, settings.result_retention_days)

        model = Model.configured(load(ModelSettings))
        self.catalog = Catalog(database, checkers, programs, self.masking)
        self.authoring = Authoring(
            database, checkers, runner, self.masking, Profiles(database), model, self.rates
        )
        self.deleter = Deleter(database, self.settler, self._forget)
        self.reviews = Reviews(database, self.sessions)
        self.backfills = Backfills(database, queue)

        self.site = Site(settings.public_url)
        self._sender = Sender(Hosts(settings.destination_hosts), database.secret_keys)
        self.alerts = Alerts(database, self.site)
        self.destinations = Destinations(database, self._sender)
        self.alert_checker = AlertChecker(database, self.site, settings.alert_seconds)
        self.deliverer = Deliverer(database, self._sender, self.site, self.metrics)

        # The work that any process does, each with the seconds between its turns.
        self.chores: dict[Callable[[], Awaitable[None]], float] = {
            self.events.resume_uploads: 5,
            self.settler.catch_up: 0.25,
            self.feedback.place: 0.5,
            self.feedback.expire: 5,
            self.backfills.feed: 0.25,
            self.deleter.follow_deletions: 1,
            retention.apply: 5,
            RollUps(database).roll_up: 5,
            RollUps(database).sweep_memory: 20,
            self.deliverer.trim_outbox: 5,
            self.keys.record_uses: 5,
            database.scrub: 2,
        }

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """Do jobs and chores in the background."""
        await self.readiness.check()
        pace = self.database.pace
        async with running(
            self._completions.run(),
            self._dispatch.keep_alive(self._wake),
            repeat(self.readiness.check, 1, pace=pace),
            *(scorer.run() for scorer in self._queue.scorers),
            *(repeat(chore, seconds, pace=pace) for chore, seconds in self.chores.items()),
        ):
            yield

    @asynccontextmanager
    async def alerting(self, own_url: str) -> AsyncIterator[None]:
        """Check alerts and deliver messages in the background. Workers leave this to servers."""
        self.site.url = self.settings.public_url or own_url
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._sender.close)
            stack.push_async_callback(self.deliverer.tasks.cancel)
            stack.push_async_callback(self.alert_checker.tasks.cancel)
            seconds, pace = min(self.settings.alert_seconds, 1), self.database.pace
            checks = repeat(self.alert_checker.start_checks, seconds, pace=pace)
            async with running(checks, repeat(self.deliverer.start_deliveries, 0.5, pace=pace)):
                yield

    async def drain(self) -> None:
        """Start no more jobs, and let those under way finish or put them back."""
        self.readiness.draining = True
        await self.hosted.drain(self.settings.drain_seconds)
        self._drained = True
        self._wake()

    def _forget(self, organisation: str) -> None:
        self.authoring.forget(organisation)
        self.conversations.forget(organisation)
        self.settler.planner.cache.forget(organisation)
        self.database.hour_memory.note_deletion(organisation)
        self.database.note_deletion()

    def _inactivity(self) -> dict[str | None, float | None]:
        seconds: dict[str | None, float | None] = {None: self.settings.inactivity_seconds}
        if self._evaluator:
            seconds[self._evaluator.organisation] = self._evaluator.config.inactivity_timeout_secs
        return seconds

    def _wake(self) -> None:
        self.hosted.wake()
        self._completions.wake.set()

    def _why_nothing_finishes(self) -> FleetError | None:
        kept = "The session is stored, and will be scored"
        if self._drained:
            return Unavailable("shutting_down", f"the server is stopping. {kept}.", retry_after=1)
        if self.readiness.jail_fault and not self.database.conninfo:
            return Unavailable("no_jail", f"{self.readiness.jail_fault}\n{kept} once one starts.")
        return None


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[tuple[Database, Dispatch]]:
    """Open the database, bring it up to date, and give it with the dispatch that suits it."""
    async with AsyncExitStack() as stack:
        url = settings.database_url
        try:
            opening = open_postgres(url.get_secret_value()) if url else open_sqlite(settings.data)
            database = stack.enter_context(opening)
            if settings.secret_key:
                database.secret_keys = SecretKeys(settings.secret_key.get_secret_value())
            elif not url:
                database.secret_keys = SecretKeys(key_in(settings.data / "secret.key"))
        except OSError as error:
            raise _unusable(error) from None
        await asyncio.to_thread(migrate, database)
        await asyncio.to_thread(database.scrub_earlier_releases)
        dispatch: Dispatch = LocalDispatch(database)
        if database.conninfo:
            from fleet.scheduling.postgres_dispatch import PostgresDispatch

            dispatch = postgres = PostgresDispatch(database.conninfo, settings.takeover_seconds)
            stack.push_async_callback(postgres.close)
            await postgres.install()
        yield database, dispatch


@asynccontextmanager
async def open_services(settings: Settings, *, with_keys: bool) -> AsyncIterator[Services]:
    """Give working services. A worker has no API and sends no message, so it needs no key."""
    async with AsyncExitStack() as stack:
        database, dispatch = await stack.enter_async_context(open_store(settings))
        admin_key = settings.admin_key.get_secret_value() if settings.admin_key else None
        if with_keys and admin_key is None:
            try:
                admin_key = key_in(settings.data / "admin.key")
            except OSError as error:
                raise _unusable(error) from None
        if with_keys:
            await database.read(require_secret_key, database.secret_keys)
            await database.write(credentials.rotate, database.secret_keys)
            await database.write(own_keys.rotate, database.secret_keys)
        checkers = Checkers(function_evals=settings.function_evals)
        stack.callback(checkers.close)
        spare = 1 if with_keys else 0  # so that a try-out finds a jail ready
        runner = await stack.enter_async_context(Runner(settings.isolation, settings.jails, spare))
        services = Services(settings, database, dispatch, runner, checkers, admin_key)
        await stack.enter_async_context(services.working())
        yield services


def _unusable(error: OSError) -> CannotStart:
    return CannotStart(f"cannot use {error.filename}: {error.strerror}")
