-- Made-up data in stored format 8. Never regenerate it: every release must open it as it is.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.pgqueuer_status AS ENUM (
    'queued',
    'picked',
    'successful',
    'exception',
    'canceled',
    'deleted',
    'failed'
);
CREATE FUNCTION public.eval_versions_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'a deployed version is immutable'; END $$;
CREATE FUNCTION public.fn_pgqueuer_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    to_emit BOOLEAN := false;  -- Flag to decide whether to emit a notification
BEGIN
    -- Check operation type and set the emit flag accordingly
    IF TG_OP = 'UPDATE' AND OLD IS DISTINCT FROM NEW THEN
        to_emit := true;
    ELSIF TG_OP = 'DELETE' THEN
        to_emit := true;
    ELSIF TG_OP = 'INSERT' THEN
        to_emit := true;
    ELSIF TG_OP = 'TRUNCATE' THEN
        to_emit := true;
    END IF;
    -- Perform notification if the emit flag is set
    IF to_emit THEN
        PERFORM pg_notify(
            'ch_pgqueuer',
            json_build_object(
                'channel', 'ch_pgqueuer',
                'operation', lower(TG_OP),
                'sent_at', NOW(),
                'table', TG_TABLE_NAME,
                'type', 'table_changed_event'
            )::text
        );
    END IF;
    -- Return appropriate value based on the operation
    IF TG_OP IN ('INSERT', 'UPDATE') THEN
        RETURN NEW;
    ELSIF TG_OP = 'DELETE' THEN
        RETURN OLD;
    ELSE
        RETURN NULL; -- For TRUNCATE and other non-row-specific contexts
    END IF;
END;
$$;
CREATE FUNCTION public.sessions_added() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO stale_hours (organisation, start) SELECT NEW.organisation, NEW.ended_at / 3600000000 * 3600000000 WHERE NEW.completed_at IS NOT NULL; RETURN NULL; END $$;
CREATE FUNCTION public.sessions_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO stale_hours (organisation, start) SELECT OLD.organisation, OLD.ended_at / 3600000000 * 3600000000 WHERE OLD.completed_at IS NOT NULL UNION SELECT NEW.organisation, NEW.ended_at / 3600000000 * 3600000000 WHERE NEW.completed_at IS NOT NULL; RETURN NULL; END $$;
CREATE FUNCTION public.sessions_deleted() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO stale_hours (organisation, start) SELECT OLD.organisation, OLD.ended_at / 3600000000 * 3600000000 WHERE OLD.completed_at IS NOT NULL; RETURN NULL; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.alert_changes (
    id bigint NOT NULL,
    organisation text NOT NULL,
    alert_row bigint NOT NULL,
    change text NOT NULL
);
CREATE SEQUENCE public.alert_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.alert_changes_id_seq OWNED BY public.alert_changes.id;
CREATE TABLE public.alerts (
    id bigint NOT NULL,
    organisation text NOT NULL,
    name text NOT NULL,
    rule text NOT NULL,
    revision integer NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    state text NOT NULL,
    firing boolean NOT NULL,
    reading text,
    checks bigint NOT NULL,
    next_check_at bigint NOT NULL
);
CREATE SEQUENCE public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;
CREATE TABLE public.api_keys (
    id bigint NOT NULL,
    organisation text NOT NULL,
    key_id text NOT NULL,
    secret_hash text NOT NULL,
    name text NOT NULL,
    permissions text NOT NULL,
    created_at bigint NOT NULL,
    revoked_at bigint
);
CREATE SEQUENCE public.api_keys_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.api_keys_id_seq OWNED BY public.api_keys.id;
CREATE TABLE public.attributes (
    session_row bigint NOT NULL,
    revision_row bigint NOT NULL,
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.backfills (
    id bigint NOT NULL,
    organisation text NOT NULL,
    backfill_id text NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    eval_key text NOT NULL,
    rescore boolean NOT NULL,
    state text NOT NULL,
    total bigint NOT NULL,
    queued bigint NOT NULL,
    cursor_time bigint NOT NULL,
    cursor_row bigint NOT NULL,
    created_at bigint NOT NULL,
    finished_at bigint,
    scored bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    choices text DEFAULT '{}'::text NOT NULL
);
CREATE SEQUENCE public.backfills_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.backfills_id_seq OWNED BY public.backfills.id;
CREATE TABLE public.backlogs (
    organisation text NOT NULL,
    lane text NOT NULL,
    jobs bigint NOT NULL
);
CREATE TABLE public.catalogs (
    id bigint NOT NULL,
    organisation text NOT NULL,
    revision text NOT NULL,
    source text NOT NULL,
    definitions text NOT NULL,
    seen_at bigint NOT NULL
);
CREATE SEQUENCE public.catalogs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.catalogs_id_seq OWNED BY public.catalogs.id;
CREATE TABLE public.current_runs (
    session_row bigint NOT NULL,
    eval_key text NOT NULL,
    origin text NOT NULL,
    run_row bigint NOT NULL,
    eval_version text NOT NULL,
    status text NOT NULL,
    not_passed boolean NOT NULL
);
CREATE TABLE public.current_scores (
    session_row bigint NOT NULL,
    key text NOT NULL,
    origin text NOT NULL,
    kind text NOT NULL,
    unit text NOT NULL,
    value double precision NOT NULL
);
CREATE TABLE public.dashboards (
    id bigint NOT NULL,
    organisation text NOT NULL,
    dashboard_id text NOT NULL,
    view text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    revision integer DEFAULT 1 NOT NULL
);
CREATE SEQUENCE public.dashboards_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.dashboards_id_seq OWNED BY public.dashboards.id;
CREATE TABLE public.destinations (
    id bigint NOT NULL,
    organisation text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    url text NOT NULL,
    events text NOT NULL,
    secret text NOT NULL,
    public_key text NOT NULL,
    created_at bigint NOT NULL,
    given_up bigint NOT NULL,
    free_at bigint NOT NULL
);
CREATE SEQUENCE public.destinations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.destinations_id_seq OWNED BY public.destinations.id;
CREATE TABLE public.documents (
    revision_row bigint NOT NULL,
    arrived_at bigint NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.eval_versions (
    id bigint NOT NULL,
    organisation text NOT NULL,
    key text NOT NULL,
    version text NOT NULL,
    result text NOT NULL,
    code text NOT NULL,
    condition text,
    timeout_seconds double precision,
    checksum text NOT NULL,
    portable boolean NOT NULL,
    deployed_at bigint NOT NULL,
    name text NOT NULL,
    labels text NOT NULL,
    search_text text NOT NULL,
    enabled boolean NOT NULL,
    updated_at bigint NOT NULL,
    enabled_order bigint DEFAULT 0 NOT NULL,
    described_at bigint DEFAULT 0 NOT NULL,
    sample double precision,
    language text DEFAULT 'expression'::text NOT NULL
);
CREATE SEQUENCE public.eval_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.eval_versions_id_seq OWNED BY public.eval_versions.id;
CREATE TABLE public.evaluations (
    id bigint NOT NULL,
    organisation text NOT NULL,
    evaluation_id text NOT NULL,
    session_row bigint NOT NULL,
    revision_row bigint NOT NULL,
    agent_id text NOT NULL,
    environment text NOT NULL,
    ended_at bigint NOT NULL,
    cause text NOT NULL,
    created_at bigint NOT NULL,
    completed_at bigint,
    outcome integer NOT NULL,
    unsampled text
);
CREATE SEQUENCE public.evaluations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.evaluations_id_seq OWNED BY public.evaluations.id;
CREATE TABLE public.event_batches (
    id bigint NOT NULL,
    organisation text NOT NULL,
    session_row bigint NOT NULL,
    revision_row bigint,
    first_ts bigint NOT NULL,
    last_ts bigint NOT NULL,
    tags text NOT NULL,
    arrived_at bigint NOT NULL,
    content bytea,
    fingerprints bytea
);
CREATE SEQUENCE public.event_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.event_batches_id_seq OWNED BY public.event_batches.id;
CREATE TABLE public.expired_batches (
    id bigint NOT NULL,
    session_row bigint NOT NULL,
    first_ts bigint NOT NULL,
    last_ts bigint NOT NULL,
    events integer NOT NULL,
    fingerprints bytea
);
CREATE SEQUENCE public.expired_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.expired_batches_id_seq OWNED BY public.expired_batches.id;
CREATE TABLE public.hourly_runs (
    organisation text NOT NULL,
    by_release boolean NOT NULL,
    agent_id text,
    start bigint NOT NULL,
    environment text NOT NULL,
    release text,
    outcome integer NOT NULL,
    eval_key text NOT NULL,
    origin text NOT NULL,
    eval_version text NOT NULL,
    status text NOT NULL,
    size bigint NOT NULL,
    first_end bigint NOT NULL,
    last_end bigint NOT NULL
);
CREATE TABLE public.hourly_scores (
    organisation text NOT NULL,
    by_release boolean NOT NULL,
    agent_id text,
    start bigint NOT NULL,
    environment text NOT NULL,
    release text,
    outcome integer NOT NULL,
    key text NOT NULL,
    origin text NOT NULL,
    kind text NOT NULL,
    unit text NOT NULL,
    size bigint NOT NULL,
    first_end bigint NOT NULL,
    last_end bigint NOT NULL,
    mean double precision NOT NULL,
    low double precision NOT NULL,
    high double precision NOT NULL,
    variance double precision
);
CREATE TABLE public.hourly_sessions (
    organisation text NOT NULL,
    by_release boolean NOT NULL,
    agent_id text,
    start bigint NOT NULL,
    environment text NOT NULL,
    release text,
    outcome integer NOT NULL,
    size bigint NOT NULL,
    first_end bigint NOT NULL,
    last_end bigint NOT NULL,
    failing bigint NOT NULL
);
CREATE TABLE public.jobs (
    id bigint NOT NULL,
    organisation text NOT NULL,
    evaluation_row bigint NOT NULL,
    session_row bigint NOT NULL,
    source text NOT NULL,
    lane text NOT NULL,
    versions text NOT NULL,
    backfill_row bigint,
    running boolean NOT NULL,
    attempts integer NOT NULL,
    notes text NOT NULL,
    last_error text,
    created_at bigint NOT NULL,
    next_attempt_at bigint NOT NULL,
    finished_at bigint
);
CREATE SEQUENCE public.jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_id_seq OWNED BY public.jobs.id;
CREATE TABLE public.organisations (
    name text NOT NULL,
    created_at bigint NOT NULL,
    erasures bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    organisation text NOT NULL,
    destination_row bigint NOT NULL,
    message_id text NOT NULL,
    type text NOT NULL,
    subject text NOT NULL,
    urgent boolean NOT NULL,
    session_row bigint,
    details text NOT NULL,
    created_at bigint NOT NULL,
    state text NOT NULL,
    attempts integer NOT NULL,
    next_attempt_at bigint NOT NULL,
    last_attempt_at bigint,
    error text
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.pgqueuer (
    id bigint NOT NULL,
    priority integer NOT NULL,
    queue_manager_id uuid,
    created timestamp with time zone DEFAULT now() NOT NULL,
    updated timestamp with time zone DEFAULT now() NOT NULL,
    heartbeat timestamp with time zone DEFAULT now() NOT NULL,
    execute_after timestamp with time zone DEFAULT now() NOT NULL,
    status public.pgqueuer_status NOT NULL,
    entrypoint text NOT NULL,
    dedupe_key text,
    payload bytea,
    headers jsonb,
    attempts integer DEFAULT 0 NOT NULL,
    slot bigint
);
CREATE SEQUENCE public.pgqueuer_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.pgqueuer_id_seq OWNED BY public.pgqueuer.id;
CREATE TABLE public.pgqueuer_log (
    id bigint NOT NULL,
    created timestamp with time zone DEFAULT now() NOT NULL,
    job_id bigint NOT NULL,
    status public.pgqueuer_status NOT NULL,
    priority integer NOT NULL,
    entrypoint text NOT NULL,
    traceback jsonb,
    aggregated boolean DEFAULT false
);
ALTER TABLE public.pgqueuer_log ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.pgqueuer_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pgqueuer_schedules (
    id bigint NOT NULL,
    expression text NOT NULL,
    entrypoint text NOT NULL,
    heartbeat timestamp with time zone DEFAULT now() NOT NULL,
    created timestamp with time zone DEFAULT now() NOT NULL,
    updated timestamp with time zone DEFAULT now() NOT NULL,
    next_run timestamp with time zone DEFAULT now() NOT NULL,
    last_run timestamp with time zone,
    status public.pgqueuer_status DEFAULT 'queued'::public.pgqueuer_status
);
CREATE SEQUENCE public.pgqueuer_schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.pgqueuer_schedules_id_seq OWNED BY public.pgqueuer_schedules.id;
CREATE TABLE public.pgqueuer_statistics (
    id bigint NOT NULL,
    created timestamp with time zone DEFAULT date_trunc('sec'::text, now()) NOT NULL,
    count bigint NOT NULL,
    priority integer NOT NULL,
    status public.pgqueuer_status NOT NULL,
    entrypoint text NOT NULL
);
CREATE SEQUENCE public.pgqueuer_statistics_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.pgqueuer_statistics_id_seq OWNED BY public.pgqueuer_statistics.id;
CREATE TABLE public.revisions (
    id bigint NOT NULL,
    organisation text NOT NULL,
    session_row bigint NOT NULL,
    revision text NOT NULL,
    event_count integer NOT NULL,
    arrived_at bigint NOT NULL,
    first_batch bigint,
    last_batch bigint,
    through bigint,
    indexed boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.revisions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.revisions_id_seq OWNED BY public.revisions.id;
CREATE TABLE public.runs (
    id bigint NOT NULL,
    organisation text NOT NULL,
    evaluation_row bigint NOT NULL,
    origin text NOT NULL,
    eval_key text NOT NULL,
    eval_version text NOT NULL,
    status text NOT NULL,
    results text NOT NULL,
    summary text,
    reason_code text,
    error_code text,
    error_message text,
    duration_ms double precision NOT NULL,
    completed_at bigint NOT NULL,
    not_passed boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_id_seq OWNED BY public.runs.id;
CREATE TABLE public.scores (
    evaluation_row bigint NOT NULL,
    key text NOT NULL,
    origin text NOT NULL,
    kind text NOT NULL,
    value double precision NOT NULL,
    unit text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.sessions (
    id bigint NOT NULL,
    organisation text NOT NULL,
    session_id text NOT NULL,
    agent_id text NOT NULL,
    environment text NOT NULL,
    started_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    event_count integer NOT NULL,
    arrived_at bigint NOT NULL,
    revision_row bigint,
    event_bytes bigint NOT NULL,
    last_batch bigint NOT NULL,
    ended_batch bigint NOT NULL,
    first_batch bigint DEFAULT 0 NOT NULL,
    last_end_at bigint,
    released_through bigint,
    due_at bigint,
    awaits_job boolean DEFAULT false NOT NULL,
    expired boolean DEFAULT false NOT NULL,
    fault text,
    evaluation_row bigint,
    completed_at bigint,
    outcome integer,
    sample_point double precision DEFAULT 0 NOT NULL,
    results_expired boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.sessions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sessions_id_seq OWNED BY public.sessions.id;
CREATE TABLE public.sign_ins (
    token_hash text NOT NULL,
    key_id text,
    proof text,
    expires_at bigint NOT NULL
);
CREATE TABLE public.span_chunks (
    id bigint NOT NULL,
    traced_row bigint NOT NULL,
    span_digests bytea NOT NULL,
    message_digests bytea NOT NULL,
    content bytea NOT NULL
);
CREATE SEQUENCE public.span_chunks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.span_chunks_id_seq OWNED BY public.span_chunks.id;
CREATE TABLE public.staged_pieces (
    id bigint NOT NULL,
    upload_row bigint NOT NULL,
    content bytea NOT NULL
);
CREATE SEQUENCE public.staged_pieces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.staged_pieces_id_seq OWNED BY public.staged_pieces.id;
CREATE TABLE public.stale_hours (
    id bigint NOT NULL,
    organisation text NOT NULL,
    start bigint NOT NULL
);
CREATE SEQUENCE public.stale_hours_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.stale_hours_id_seq OWNED BY public.stale_hours.id;
CREATE TABLE public.tombstones (
    organisation text NOT NULL,
    id_hash text NOT NULL,
    deleted_at bigint NOT NULL
);
CREATE TABLE public.traced_sessions (
    id bigint NOT NULL,
    organisation text NOT NULL,
    session_id text NOT NULL,
    version bigint NOT NULL,
    size bigint NOT NULL,
    arrived_at bigint NOT NULL,
    due_at bigint,
    growing boolean NOT NULL
);
CREATE SEQUENCE public.traced_sessions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.traced_sessions_id_seq OWNED BY public.traced_sessions.id;
CREATE TABLE public.traces (
    organisation text NOT NULL,
    trace_id text NOT NULL,
    traced_row bigint NOT NULL,
    arrived_at bigint NOT NULL,
    scored_spans text NOT NULL
);
CREATE TABLE public.uploads (
    id bigint NOT NULL,
    organisation text NOT NULL,
    complete boolean NOT NULL,
    touched_at bigint NOT NULL
);
CREATE SEQUENCE public.uploads_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.uploads_id_seq OWNED BY public.uploads.id;
ALTER TABLE ONLY public.alert_changes ALTER COLUMN id SET DEFAULT nextval('public.alert_changes_id_seq'::regclass);
ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);
ALTER TABLE ONLY public.api_keys ALTER COLUMN id SET DEFAULT nextval('public.api_keys_id_seq'::regclass);
ALTER TABLE ONLY public.backfills ALTER COLUMN id SET DEFAULT nextval('public.backfills_id_seq'::regclass);
ALTER TABLE ONLY public.catalogs ALTER COLUMN id SET DEFAULT nextval('public.catalogs_id_seq'::regclass);
ALTER TABLE ONLY public.dashboards ALTER COLUMN id SET DEFAULT nextval('public.dashboards_id_seq'::regclass);
ALTER TABLE ONLY public.destinations ALTER COLUMN id SET DEFAULT nextval('public.destinations_id_seq'::regclass);
ALTER TABLE ONLY public.eval_versions ALTER COLUMN id SET DEFAULT nextval('public.eval_versions_id_seq'::regclass);
ALTER TABLE ONLY public.evaluations ALTER COLUMN id SET DEFAULT nextval('public.evaluations_id_seq'::regclass);
ALTER TABLE ONLY public.event_batches ALTER COLUMN id SET DEFAULT nextval('public.event_batches_id_seq'::regclass);
ALTER TABLE ONLY public.expired_batches ALTER COLUMN id SET DEFAULT nextval('public.expired_batches_id_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN id SET DEFAULT nextval('public.jobs_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.pgqueuer ALTER COLUMN id SET DEFAULT nextval('public.pgqueuer_id_seq'::regclass);
ALTER TABLE ONLY public.pgqueuer_schedules ALTER COLUMN id SET DEFAULT nextval('public.pgqueuer_schedules_id_seq'::regclass);
ALTER TABLE ONLY public.pgqueuer_statistics ALTER COLUMN id SET DEFAULT nextval('public.pgqueuer_statistics_id_seq'::regclass);
ALTER TABLE ONLY public.revisions ALTER COLUMN id SET DEFAULT nextval('public.revisions_id_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN id SET DEFAULT nextval('public.runs_id_seq'::regclass);
ALTER TABLE ONLY public.sessions ALTER COLUMN id SET DEFAULT nextval('public.sessions_id_seq'::regclass);
ALTER TABLE ONLY public.span_chunks ALTER COLUMN id SET DEFAULT nextval('public.span_chunks_id_seq'::regclass);
ALTER TABLE ONLY public.staged_pieces ALTER COLUMN id SET DEFAULT nextval('public.staged_pieces_id_seq'::regclass);
ALTER TABLE ONLY public.stale_hours ALTER COLUMN id SET DEFAULT nextval('public.stale_hours_id_seq'::regclass);
ALTER TABLE ONLY public.traced_sessions ALTER COLUMN id SET DEFAULT nextval('public.traced_sessions_id_seq'::regclass);
ALTER TABLE ONLY public.uploads ALTER COLUMN id SET DEFAULT nextval('public.uploads_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('8');
INSERT INTO public.alert_changes VALUES (1, 'default', 1, '{"name":"deletions","type":"alert.firing","state":"firing","key":"no_delete","statistic":"mean","direction":"below","threshold":1.0,"window_minutes":43200,"reading":{"value":0.8333333333333334,"unit":"","count":12,"failed":0,"left_out":0,"versions":["1"],"version_changed":false,"since":"2026-04-11T00:00:09.384207Z","until":"2026-05-11T00:00:09.384207Z","link":"http://127.0.0.1:43961/sessions?scores=no_delete%3A..&among=completed&from=2026-04-11T00%3A00%3A09.384207Z&to=2026-05-11T00%3A00%3A09.384207Z"},"text":"deletions is firing. In the last 43,200 minutes, the mean of no_delete was 0.8333 over 12 sessions. It fires below 1. The eval''s version did not change."}');
INSERT INTO public.alerts VALUES (1, 'default', 'deletions', '{"agent_id":"","environments":[],"status":"","score_filters":"","attributes":"","name":"deletions","key":"no_delete","statistic":"mean","below":1.0,"above":null,"window_minutes":43200,"min_sessions":1,"destinations":["hook"]}', 1, 1778457608878327, 1778457608878363, 'firing', true, '{"value":0.8333333333333331,"unit":"","count":12,"failed":0,"left_out":0,"versions":["1"],"version_changed":false,"since":"2026-04-11T00:00:13.419200Z","until":"2026-05-11T00:00:13.419200Z","link":"http://127.0.0.1:43961/sessions?scores=no_delete%3A..&among=completed&from=2026-04-11T00%3A00%3A13.419200Z&to=2026-05-11T00%3A00%3A13.419200Z"}', 5, 1778457613919200);
INSERT INTO public.api_keys VALUES (1, 'default', 'dee32d8b9780', '76b47ce8d42c6e82633af47d6c79b9a5e63b9f2dab7f58b800705d5f60b6ffaf', 'reader', '["events:read"]', 1778457601725662, NULL);
INSERT INTO public.api_keys VALUES (2, 'default', '3f46a9baa582', 'a534f2c5c731d7b95fe19a28a98824a0aaa22bf2825a59a6fdc5554daf01e4f1', 'revoked', '["events:write"]', 1778457601735640, 1778457601742853);
INSERT INTO public.api_keys VALUES (3, 'other', 'c49517e47a2a', '1fe34cc45d1536198312239b7db22757d7ca9f49ec254beea1f64cd3ddec370f', 'first key', '["alerts:read","alerts:write","dashboards:delete","dashboards:read","dashboards:write","evals:write","evaluations:read","evaluations:run","evaluations:trigger","events:delete","events:read","events:write","keys:write"]', 1778457601759016, NULL);
INSERT INTO public.attributes VALUES (1, 1, 'user_id', 'u7');
INSERT INTO public.attributes VALUES (2, 2, 'user_id', 'u7');
INSERT INTO public.attributes VALUES (3, 3, 'user_id', 'u7');
INSERT INTO public.attributes VALUES (3, 4, 'user_id', 'u7');
INSERT INTO public.attributes VALUES (8, 7, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (9, 8, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (10, 9, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (11, 10, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (12, 11, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (13, 12, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (13, 14, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (12, 15, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (18, 17, 'release', '1.4.0');
INSERT INTO public.attributes VALUES (19, 18, 'user_id', 'u7');
INSERT INTO public.attributes VALUES (20, 19, 'release', '1.4.0');
INSERT INTO public.backlogs VALUES ('default', 'live', 0);
INSERT INTO public.backlogs VALUES ('other', 'live', 0);
INSERT INTO public.current_runs VALUES (1, 'count', 'managed', 2, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (1, 'no_delete', 'managed', 3, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (1, 'polite', 'managed', 4, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (1, 'worked', 'managed', 5, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (2, 'count', 'managed', 6, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (2, 'no_delete', 'managed', 7, '1', 'succeeded', true);
INSERT INTO public.current_runs VALUES (2, 'polite', 'managed', 8, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (2, 'worked', 'managed', 9, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (3, 'count', 'managed', 14, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (3, 'no_delete', 'managed', 15, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (3, 'polite', 'managed', 16, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (3, 'worked', 'managed', 17, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (5, 'count', 'managed', 18, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (5, 'no_delete', 'managed', 19, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (5, 'polite', 'managed', 20, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (5, 'worked', 'managed', 21, '1', 'skipped', false);
INSERT INTO public.current_runs VALUES (8, 'count', 'managed', 26, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (8, 'no_delete', 'managed', 27, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (8, 'polite', 'managed', 28, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (8, 'worked', 'managed', 29, '1', 'skipped', false);
INSERT INTO public.current_runs VALUES (10, 'count', 'managed', 34, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (10, 'no_delete', 'managed', 35, '1', 'succeeded', true);
INSERT INTO public.current_runs VALUES (10, 'polite', 'managed', 36, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (10, 'worked', 'managed', 37, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (9, 'count', 'managed', 30, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (9, 'no_delete', 'managed', 31, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (9, 'polite', 'managed', 32, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (9, 'worked', 'managed', 33, '1', 'skipped', false);
INSERT INTO public.current_runs VALUES (11, 'count', 'managed', 38, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (11, 'no_delete', 'managed', 39, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (11, 'polite', 'managed', 40, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (11, 'worked', 'managed', 41, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (13, 'count', 'managed', 54, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (13, 'no_delete', 'managed', 55, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (13, 'polite', 'managed', 56, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (13, 'worked', 'managed', 57, '1', 'skipped', false);
INSERT INTO public.current_runs VALUES (12, 'count', 'managed', 58, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (12, 'no_delete', 'managed', 59, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (12, 'polite', 'managed', 60, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (12, 'worked', 'managed', 61, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (17, 'count', 'managed', 62, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (17, 'no_delete', 'managed', 63, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (17, 'polite', 'managed', 64, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (17, 'worked', 'managed', 65, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (18, 'count', 'managed', 66, '2', 'succeeded', false);
INSERT INTO public.current_runs VALUES (18, 'no_delete', 'managed', 67, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (18, 'polite', 'managed', 68, '1', 'succeeded', false);
INSERT INTO public.current_runs VALUES (18, 'worked', 'managed', 69, '1', 'skipped', false);
INSERT INTO public.current_runs VALUES (19, 'no_delete', 'managed', 70, '1', 'succeeded', true);
INSERT INTO public.current_runs VALUES (20, 'no_delete', 'managed', 71, '1', 'succeeded', false);
INSERT INTO public.current_scores VALUES (1, 'count', 'managed', 'metric', '', 5);
INSERT INTO public.current_scores VALUES (1, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (1, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (1, 'worked', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (2, 'count', 'managed', 'metric', '', 5);
INSERT INTO public.current_scores VALUES (2, 'no_delete', 'managed', 'assertion', '', 0);
INSERT INTO public.current_scores VALUES (2, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (2, 'worked', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (3, 'count', 'managed', 'metric', '', 7);
INSERT INTO public.current_scores VALUES (3, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (3, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (3, 'worked', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (5, 'count', 'managed', 'metric', '', 3);
INSERT INTO public.current_scores VALUES (5, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (5, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (8, 'count', 'managed', 'metric', '', 6);
INSERT INTO public.current_scores VALUES (8, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (8, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (9, 'count', 'managed', 'metric', '', 4);
INSERT INTO public.current_scores VALUES (10, 'count', 'managed', 'metric', '', 8);
INSERT INTO public.current_scores VALUES (10, 'no_delete', 'managed', 'assertion', '', 0);
INSERT INTO public.current_scores VALUES (10, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (10, 'worked', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (9, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (9, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (11, 'count', 'managed', 'metric', '', 8);
INSERT INTO public.current_scores VALUES (11, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (11, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (11, 'worked', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (13, 'count', 'managed', 'metric', '', 7);
INSERT INTO public.current_scores VALUES (13, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (13, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (12, 'count', 'managed', 'metric', '', 15);
INSERT INTO public.current_scores VALUES (12, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (12, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (12, 'worked', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (17, 'count', 'managed', 'metric', '', 8);
INSERT INTO public.current_scores VALUES (17, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (17, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (17, 'worked', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (18, 'count', 'managed', 'metric', '', 6);
INSERT INTO public.current_scores VALUES (18, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (18, 'polite', 'managed', 'assertion', '', 1);
INSERT INTO public.current_scores VALUES (19, 'no_delete', 'managed', 'assertion', '', 0);
INSERT INTO public.current_scores VALUES (20, 'no_delete', 'managed', 'assertion', '', 1);
INSERT INTO public.dashboards VALUES (1, 'default', 'bce82003-28c9-4152-8432-ea36436f00cf', '{"agent_id":"","environments":[],"status":"","score_filters":"","attributes":"","name":"Ops","window_hours":168,"latest_per_session":true,"featured_keys":["no_delete"],"thresholds":{},"panels":["counts","cards","charts","volume"],"group_by":""}', 1778457605839946, 1778457605839948, 1);
INSERT INTO public.destinations VALUES (1, 'default', 'scores', 'langfuse', 'http://127.0.0.1:41167', '[]', 'made-up-secret', 'made-up-public', 1778457605851373, 0, 1778457605851379);
INSERT INTO public.destinations VALUES (2, 'default', 'hook', 'webhook', 'http://127.0.0.1:41167/hook', '[]', 'whsec_oY1D9Td1Kfnf0yK6VxiVBGobDZwxHhqYvWojpM4N7gY=', '', 1778457605861685, 0, 1778457610012962);
INSERT INTO public.documents VALUES (1, 1778457601888456, '\x78019d534b4ec33010bd0af23aad9c4f9bd20d1b242ec00a8a22138f4a54c713f95354453d0bb7e002bd1863879652149088b288df4ce6bd7933ee99ad5fa015d5168c6d50b3254b59c22cd870aa1a49c0eb0b2a2050ac41bb018a9f0481de3606754b014aec0c4a5fbb50864a38611cc84a8448c6b3f984cf2629bf4fb325e7f44e797c1e6215399e589c276e89c8b2e563cf82b23461e1f457f5f053e5761d50ead043d446c49dd8291454a9676b148ae277e6f07e7883ab950fea565e2e7279c3f6fb6460cc4619d34b99474687a82a6f8381677411d5a20d9a14e2c677148f602d94fa3499a046779e0cec191a09865a5e14c5bc2c0a5ee625bf9ecdd2795aee4ff2f25179d9aff20c58afdcff14a277512293a8e1cba962544a3e26a54509aa222d1dea4bbf6ad46e58b25ba2991e9da91c6e40d30ecc1236083921d9c9158a8dacc98fdd3a0e6d5813d0f2bb274451639c99f5754d7784fa7da28be19c699ebd0312d2339ab51906e84b8a7f00adf6079d');
INSERT INTO public.documents VALUES (2, 1778457602163835, '\x7801a5934b4ec3301086af82bc6e2b3b8fa664c306890bb08222cbc4a31291d8911f95aaa867e1165ca017636cd3428b020ba22ce299f1fc9f7f4f46629b17e805df82b1ad56a4268ccc88051b56bc951890d081038361b101e552307e6208d4b6355af598c0d2c168e91b171a6113278c03c945c864345bce693967f49e6535a5f82e687c1e6217395d587c2fdca29025f5e348021b9b91b0faab7bd8c4dd6e002c4d67886c283c885da705761ac9468b0ef377e6f07e7883abb50f746b2f57b9bc21fbfd2c2966938aec12f3a8e8b4eeb8b7702e17a34af4812939ccb591d1e6986a44d77d5a8d1b5b3578b47124a9a666aba258564541abbca2d765c996acda9f20f349c8ec574803d677ee3f9cdabb084aa456f0e55a3109944f01f51a5de148346875e95da3954b03778b328ba33fdce95750380fe58c249053243b7983b98991f93167c70b4c23034a9e3b83128d8ef7677dd3e01f83e77dc29fc439d33e7b07083212bc7793aed15798ff00361e0d0b');
INSERT INTO public.documents VALUES (3, 1778457602489599, '\x78019d934b4ec3301086af82bc4e2be7d5946ed8207101565014997804511d4fe447a52aea59b80517e8c5183bb494a2804494453ce3ccff79e6f7c06cf30a9da8b7606c8b9aad58ca1266c18655dd4a0a34a85dab3d484a8817d06e0cc74f0a81deb606754709dadc1b94be71a1149571c23890b508998c678b192f6729bf4fb315e7f4ce797c1e621539bdb138dfb82521cb568f030b7469c2c2eaafeae1a7daed7aa0ade319221b09f762a75050a581bda05094bf3387f7c31b5cad7da05b7bb9cce50ddbef9351319b544c2f318f8a0e51d5dec277b918d5a20b4c0a71e37bcac7602394fa6c32855add7b6ae0c0d0483074e465512caaa2e0555ef1ebb24c1769b53fe1e59378d9af7806ac57ee7f84e85d446412357c75aa9844c9a7503a94a06a62e9515ff62bf87034d92dc9cc8f9da91d6e409307ca848d20a74876ea0ae5266cf2c35bc7a18d36011d6c7f6612926830ceccfaa6a17b42e77da28be19c699fbd03021918cdda8c03f415e53f0048b00947');
INSERT INTO public.documents VALUES (7, 1778457603512891, '\x7801c5546d4f833010fe2b4b3f3302b82d6ebfc34f1ad3dccac511a1c5b6902cc4ffeed332755b14f7612a21905eeff579ee6e104eedb821d9b37595d16223729108c72e9c645542b025cb90d1136b3f4adcceb490b0ee2b6b740339d4829927ebb99414ce4556ace6d9729e677779b1c932bc69169ffb685b4e29ae3f157bb87762f33088904d9e8870fac97b30927edf3254c7c4636e08dcd2be36044f8370a6b30a1a83f096148fb58d297efb2d42992d1da0395553b7b8d4d484a095eecd33cb187b76c08bbcb7d5b6f38c020601382555a969d99207d8e91796e2154f32565e4c559e874c22aec79537a6e45a5a7ee9d8f9d3dae315f28cff3921d021cccd44987c3a8c6b8d76a1558e303e8f930099b6033740470307784c84e9fca92cb492699139b9d893de985a2aaa6b07ef653702269bd13e8587ab53b98e65d8d04697d0ad76e467ef5862562e623a181d33bc98807e115bed2a0c2f27c22ca7c3fc1ec381efbfe276fb0fdcae26403f5b76a77b8b7519d3fdd85a181665e28e719d5258d4b8be7afbffce267b3c9f0ccb35463ceccb3c5da41986e10d43f7f80a');
INSERT INTO public.documents VALUES (8, 1778457603525322, '\x7801b593dd4ac33014c75f65e4ba2b499dc2f61c5e2912ceda832bae494cd2c928bebbffa413d7a175175a4a4b72be7fe79c41847ac71de903fbd05a2336428942040ee9a4db06175bf2acc98437f610d1339b380ac2ce3adcb039b4de9a0ef7d04ed6917ce446533a57b2ba5bcadba592f7aada4889b794f979c8b6cd9ce2fa4bf100f7416c1e079192528548a7dfbc27231d8f8ea13a269e73436047c7bd25781a44b0bdafa13188e8a9e6b1b631c51fbfab54a6a313a1899a5a4b080d7529686b0ef605f412b4c58917c5e8db6d1f19050c02124d6d691d7b8a605e7e6329def11463e5d55ce52a6592b99e57ded986f7daf36bcf214e6bcf22e499ff4b42a053989b99306a3e4c70d6049e8f53808cebd11bd031e0008f85b07d9cdea551b20e9953c8a3994ef0dbf4232add8d96256cffbc89690d1c261f03744da3eb1dc5c527456cc9553d4e46e7bd5dcd40bf5885e954b369a6bc81b2b67902435fd7d86688ff1cd1ffccf9d3253dcf7b0c40da2655ae4a09601ff91a68c0');
INSERT INTO public.documents VALUES (9, 1778457603540615, '\x7801c556ed6eda30147d15e4df214a02741bcfb15f9d26cb75ee46b4c44efd815a457df71edb9441d67974a25b8440beb99fc7e7decbc4acdcd120f89e8cedb4625b56b38259b2e1c4bb16823b61883bad7b8b37e23b2997e476a7474848ed3ba3d500399483b113c651cb4538375573b3ac36cbbafa5c37dbaac2a7ace2731b6ddb9ce2a79f8a7bb8b76cfb656221a7ba60e1f427efc188bbc791a09a128fb921f0281e7b2de06962567b23a131316784a4545b4af1b7dfab50e6280e009da9d58dc44b258610b4537bfd83788cbd38e0259c33dd9d778402260638b9e84a3d92110e9097af58b2273c45aabcc9555e874c22aea7950fbaa59e1bbaf764dd79edf115f28cbf4b81408730ab4c983a1fc68e5a59cac72980cce8713740470107782c98f6ee5c16a8a447642e6c6466e02097a28f446c7d028c0fc9be8487ab5f651bcb308146975cb7dc09b778c112bd72d14d07a3d31b5e67a06f22d57eb9e1088c9f831ea5073a8101e4886bd392414d472413db65e4f3b5fb2071e062f0e88124ba224e9ac52cdfcb903cf5708ae82683e82a83a821ebfb59c7bc09d4633bdd643258bf9ec1df74ed874c984d3eccfb756de86150ee9ff4ebb7ffd0af1f33a0cf16d8f92e2295c6cb711361004a1df786f5526205a39aab8fb4f7d94e5fe7d3ce60e0084c24fc9f28d76585767c069f368967');
INSERT INTO public.documents VALUES (10, 1778457603554671, '\x7801bd55db8adb3010fd15a3e7c4d8de5cdabcf4b9ef85424b31aa3caccdca1a5597d025ecbf7724655327dd6a9d92ad09311a6b2e3a738ee6c0ace861e4ed1e8c1d50b11dabd98259b061d50e1d199ce1023ab2f27b502ed96c8f9a2ca0f6834135929d360647c78d83aee561dd54cd6659ad9775f5a96e765545bfb28acf97e8dbe536beffbd714fe12ddb7d3db0504fbd6061f55af4e0d4ba470db435151e6ba3c49a3f4ae414e9c0ee914bfafeb90703c5600b341d9862fb219c04bd11e47c48e74fc74ed5fff53f42a7f911b7f36d9b1505557c0cf50c6a8f0fd0c6b28a2394dc39337cf70ee86c5418a8960f256a30dc5127ca173cd9133d8b044a9303a50e9544c8a7a08cd8816c0dfcf060dd392cf113d519df4b4e898e69ee3269ea7c1aab5159c8e7591032da53db081d453850c40543efce6d8165a8a9726e23611da26c0597d252f4ce27c0da31f99714e1e6ad5cc76398c0303ba3dda2e7ae78c6926434abd3c169dae15506fa2652ed8f0e4760fc25e8d17aa493447cf041c8270c13cf456072ec4520635405db6d9fde00cacd7550c24f10a4116208cae254fd3c44a7be5364d71964ef32c81ab05e5e286736b889d5a431db0f5ad3f57ad2d82653ceeae572fe45cadb4c9a753ecd3c290b542ecd858faee8b9a58b2e9eb47ca6d695320fa227d7ff22f0ed75acbc89c0df651a72310ccfe71aa8309c27538db825300e1aeb85a0514e9f6f7e07becd38fb76793d1a9074cf87a15997abb22299fc02fa4d9e0c');
INSERT INTO public.documents VALUES (12, 1778457603627239, '\x7801c5546d4f833010fe2b4b3f33020ca6dbeff093c634b7727144686b5b4816e27ff75a661c8bd67dd89410487b2fcfdd732f23b3628f1df0018d6d94645b96b38459b4fec49b9a2e7660900b255d237bac490a2f28dd24b37ba5e906e5d018253bba2703efc081715873f0e7222bd6cbac5ae6d9435e6cb38cde340bcf63b0ad638a9b2fc581dc5bb67d1a998f2b4f983ffde6dd1b7177d048aa53e0213602d670681590a79159d51b411a237306044eb94d21fef8ddf834351c499aa9adee4b124ae83c682307f58a3c602f8e7c8173a6d9f50e298191119d1c9a546934e088f6f41b4bf64e4f32655ec432cf7d2481d7d3cc3b5563cb0dbef568dd3cf720a238c37f09047484594560f2388cd54a5a8ce324c48ceea936c48e241ec863c254efe677be9594a6c8c186ee744ab55c40db5af25ef71361bc9bec53f270f55256210de3dbe892728b3db8c52797342b1755da1b9d56b88c505f8656bb4a85ab084c1587b95d857dbdffaab677ff50db7584f4b36537df5b28fdf23dd95a342c42851d637b21686593f8eaed7f9b4df67c3e19065b1a71bf2ff3b44c331a860feb74fb1f');
INSERT INTO public.documents VALUES (15, 1778457604779290, '\x7801e5574d6fdb300cfd2b86ce8960b971d3e652ecb8fb80011b0643b5b9daa82379fac85604fdef23e53475da5a4d0a77872e0812581645eaf1914fda325bd6b096c5068c6db4622b26d88c59b0f45434150eb8dfba70de288b2fe40d28d70fdb5a7738026ad318add6388e73c9d649e3a02a243d6769763e4ff3b948bf886c95a6f8e569f87c0bb6d5f8c49c5f3e4edce0f296adbe6f198524668c9e5e5b9d8c0a77d7014eed030fb1a1e34edeb55ae24a5b76a3658befbfd66020696ca24d0526595ed14eb437251a6f9933b2847edb7df4a3bf39d9757207ddc134f173812f955c533c8ddae85b284258c90e4ae99c69aebd03dc1b0606aa900dd71d18e93019fc054b768f9f590f4a160345502401f221286b5d415b18f8e5c1ba4358c22b8c33fccf253adab9398bb8117137b6d3ca42dccf0c91e93ca60dd141c6ad70c519d3de1d8e11cb7487914b1b38ebb46e8b52b62d71b4f23d60c5bab7e7b8c2e4a9a43c77d210c38e4977594b973c6089657454a6c96898e14504fa2c50ed59860330fe29e8617447a756eb5b4f85bcc7b0e779493b0cb9203286aa60abe5fd3b40797e1a94f0074aac1164886e937df4c7213ab41d229b47903d8b206bc0faf649e51c0d6ecf6aac315b375d07d5638d9d47c259bc1cce5b4a79197193c7dd1c57caa556aed785cf2ea9a5c5461776ca1fa875629953d1a3e93f29f0e569ac9ca4c02f4613920f5573d8c26bbf26b1a19e1902deeb1a52b36fb72bf64955a46c8d4b1a65bd81eaea916a973197f1767e8a6a08ecc123929df38f251bd4ce462421cb2f5f6555965fe09c5d739e845562fcb894f3e97583f63f956e44b194a76139ecfd53e986183f74e5fc5d84831019170e317e3acbf984ca21c68f2239ff1fa4234accebd388394d918f1f619e5da40eef44a0aa10ef5e39905ea50e9714ebcb126f82f8fa2de7e72846832637e155e8c7d3a3b58116ef0874e1127cc153d4bdbf0bb88361');
INSERT INTO public.documents VALUES (16, 1778457605335959, '\x78019d53cb6ac33010fc15b1e734d87db9f5a5e75e7a2a145a8a11d6361195b5ae1e8160fcef5dc9256d42a0718c2e3b5ecd8cf631806fd7d8c96683ce6bb25043090bf0e853d468c540bb96a131b4625caed08609e508ed463bb21d639c96ae05e902aa46a6b8bcaf8a8ba2e4f35c14753ecb227faff9ae3a3171c3f41eeab701929b720129fa8f3d5d6ac2b6474e9d4c676f2cdccbad21c94c03ac481afeffb24687427b414ea113d5038ce36252bb9cafd69142d338fc8ae8c39ede8ef5ea7c56df93f5789cf67a3e6d20324d3c20848c5ad9a5e219a2cfd8b360065b69cccf50a431d1b68fdcea0172e5a0aec6dd1b6fce34e3d047b35fb7d3fd500cd9103c91f0b15d4f1d5dfef6f376beab13fa599dcf7aa49fd0920dd34a3d8a96a251c252101fda2aa1c39fc7dccd979d5601ad3a98a077a6d21df2567c48e371fc06d4873875');
INSERT INTO public.documents VALUES (17, 1778457605388949, '\x7801c554db4ec3300cfd9529cf5d957617c1be8327108a4c6a58459b8424ad3455fc3b4e5a609d20ec614055b58a63fbd8c7978139b9c716448fd6d55ab11d2b58c61cba70127545026f41a278ac1ba41b7842e547b9db6b4312547d6db56a494ecac1d883f5580908e79297db25df2c0b7e53943bcee9cd797c6ea36d9552bcfe54ecc9bd63bbbb8185988a8c85d34fde8391f00783a43a061e63236003874603791a98d39d95a4314c89c69cc710bffd5e85340d4c04cdd45625a74b056d00ad55af9f5144ecc5c417786feb87ce23253030a253409d6b83163c519e7f61c95ee9c9c6cccb54e6458824f27a9c79ab2b6c84c5970e9d9fe71eaf28cef85f02014d30ab044c918671462b175ae588e3539c8c98311dd586d851c40379cc98eefc5c165a491b8a1c5cec4caf752324348d23ef55371226dad13e270f172f6598050336b4d139e5967bf08b772e6956ceaa74303aaef03a41fd3ab6da452abc49c06cd230bf57e150efbfaaedea1f6abb4d907eb2ece67b0b5515c3fdd85a342c52c71de33a29695dd3f5c5dbff7736d9fde964586c68c4c3be2cf275ce6918de00135af92b');
INSERT INTO public.documents VALUES (18, 1778457605749832, '\x7801a5934b4ec3301086af82bc4eab388fa664c306890bb08222cbc4a336c2b1233f8aaaa867e1165ca017631cd3528a020ba22ce299c9fc9f7f8f07629b0d749c6dc1d8562b52134a1262c186156b05065e375a0206f91a948ba1f11343a0b6add1aac30416f6460bdfb8d0065b386e1c08c643264bb3c52c2d6734bda7599da6f8ced3f17918bb88e9c2e2bc708b4296d48f030964342161f557f7f01373bb1eb034ee616443e19eefa4e6d869206bcd25e6efcce1fdf006572b1fe8565e2c737143f6fb242a66938af412f3a8e8b496ccdb60e099dc1855bc0b4c02243860da08305835a61a2ee5a7d5186a55efd1c681c49a9a2e8b625115455ae5557a5d967441abfd09329f84cc7e853460bd74ffe1d4de8da04468055fae159340f91450a7d1158644bd5697de355ab93870b728333ffac39c7e0185f3502624829c22d9c91bcc4d8ccc8f393b1e601c1950e2bb3328d1e8f1fcac6f1abc2fb8df27bc24ce99f6d93b409081e0b99b788cbec2fc07912c0c45');
INSERT INTO public.documents VALUES (19, 1778457606106161, '\x7801c5546d4f833010fe2b4b3f3302b82d6ebfc34f1ad3dccac511a1c5b6902cc4ffeed332755b14f7612a21905eeff579ee6e104eedb821d9b37595d16223729108c72e9c645542b025cb90d1136b3f4adcceb490b0ee2b6b740339d4829927ebb99414ce4556ace6d9729e677779b1c932bc69169ffb685b4e29ae3f157bb87762f33088904d9e8870fac97b30927edf3254c7c4636e08dcd2be36044f8370a6b30a1a83f096148fb58d297efb2d42992d1da0395553b7b8d4d484a095eecd33cb187b76c08bbcb7d5b6f38c020601382555a969d99207d8e91796e2154f32565e4c559e874c22aec79537a6e45a5a7ee9d8f9d3dae315f28cff3921d021cccd44987c3a8c6b8d76a1558e303e8f930099b6033740470307784c84e9fca92cb492699139b9d893de985a2aaa6b07ef653702269bd13e8587ab53b98e65d8d04697d0ad76e467ef5862562e623a181d33bc98807e115bed2a0c2f27c22ca7c3fc1ec381efbfe276fb0fdcae26403f5b76a77b8b7519d3fdd85a181665e28e719d5258d4b8be7afbffce267b3c9f0ccb35463ceccb3c5da41986e10d43f7f80a');
INSERT INTO public.eval_versions VALUES (1, 'default', 'count', '1', 'metric', 'EvalResult(metrics={''count'': 0})', NULL, NULL, 'sha256:66790eac62e329e2eeb8632005b6cbdb713dfa4001ba9ad0e538bac58560afe6', true, 1778457601862880, '', '[]', 'count
', false, 1778457602021716, 1, 1778457601862888, NULL, 'expression');
INSERT INTO public.eval_versions VALUES (2, 'default', 'count', '2', 'metric', 'EvalResult(metrics={''count'': session.event_count})', NULL, NULL, 'sha256:7766efc4b80011ee838c51617627c13978a908ab4beacbbb7bd5753ac45302dc', true, 1778457602019805, 'Größe', '["size"]', 'count
grösse
size', true, 1778457602024305, 2, 1778457602019811, NULL, 'expression');
INSERT INTO public.eval_versions VALUES (3, 'default', 'no_delete', '1', 'assertion', 'EvalResult(assertions={''no_delete'': all(c.name != ''delete_order'' for c in session.tool_calls)})', NULL, NULL, 'sha256:0f24529be21f697f29d315a6b906c30cb27f29d3df46ba6ee1329d82f76cbe7c', false, 1778457602036447, '', '[]', 'no_delete
', true, 1778457602042990, 3, 1778457602036459, NULL, 'expression');
INSERT INTO public.eval_versions VALUES (4, 'other', 'no_delete', '1', 'assertion', 'EvalResult(assertions={''no_delete'': all(c.name != ''delete_order'' for c in session.tool_calls)})', NULL, NULL, 'sha256:0f24529be21f697f29d315a6b906c30cb27f29d3df46ba6ee1329d82f76cbe7c', false, 1778457602060567, '', '[]', 'no_delete
', true, 1778457602063075, 1, 1778457602060575, NULL, 'expression');
INSERT INTO public.eval_versions VALUES (5, 'default', 'polite', '1', 'assertion', 'def evaluate(session):
    return not any(''stupid'' in m.text for m in session.messages)
', NULL, NULL, 'sha256:8082efc77f0679009d6c885ca67cb326d2c30e5a11c6fea4d74215ffdd3a4e34', false, 1778457602088451, '', '[]', 'polite
', true, 1778457602091299, 4, 1778457602088460, NULL, 'function');
INSERT INTO public.eval_versions VALUES (6, 'default', 'worked', '1', 'assertion', 'def evaluate(session):
    return not any(call.failed for call in session.tool_calls)
', 'len(session.tool_calls) > 0', NULL, 'sha256:74a20460cf9a570c2dfe2bbb8488607cdc9d73ccc19946e0c6643cda2e34bc67', false, 1778457602104720, '', '[]', 'worked
', true, 1778457602107337, 5, 1778457602104727, NULL, 'function');
INSERT INTO public.evaluations VALUES (16, 'default', '9aaab317-ef80-469e-bd7f-74f71e79f0f5', 12, 15, 'shop', '', 1778414405900000, 'arrival', 1778457604787087, 1778457604855226, 3, NULL);
INSERT INTO public.evaluations VALUES (1, 'default', 'c48ac3e6-d011-49bf-a814-b7cc780a8121', 1, 1, 'agent', 'production', 1778414404000000, 'arrival', 1778457601896384, 1778457601979044, 3, NULL);
INSERT INTO public.evaluations VALUES (2, 'default', 'ca3a7b2b-7276-4852-821b-afb21cd7f383', 1, 1, 'agent', 'production', 1778414404000000, 're_evaluate', 1778457602125412, 1778457602338607, 3, NULL);
INSERT INTO public.evaluations VALUES (3, 'default', '71b6d450-a7bf-4fa5-972c-cc867871137a', 2, 2, 'agent', 'production', 1778414404000000, 'arrival', 1778457602168239, 1778457602435985, 3, NULL);
INSERT INTO public.evaluations VALUES (4, 'default', 'c4d9256d-fbdb-424f-95dc-51fd1d200528', 3, 3, 'agent', 'production', 1778414404000000, 'arrival', 1778457602497848, 1778457602570391, 3, NULL);
INSERT INTO public.evaluations VALUES (17, 'default', 'd84fc5cc-818a-49c0-b3dd-5fcfaf719bd9', 17, 16, '', '', 1778457605330501, 'arrival', 1778457605344637, 1778457605411336, 3, NULL);
INSERT INTO public.evaluations VALUES (5, 'default', '1f2b058e-2787-4b56-9455-fe6f7e9b4cf7', 3, 4, 'agent', 'production', 1778414411000000, 'arrival', 1778457602678982, 1778457602768536, 3, NULL);
INSERT INTO public.evaluations VALUES (6, 'default', 'abc33665-c3b7-4ac7-a71a-563a29b3b306', 5, 5, 'agent', 'production', 1778414402000000, 'arrival', 1778457602725974, 1778457602922011, 3, NULL);
INSERT INTO public.evaluations VALUES (18, 'default', 'babad757-e73e-4772-b152-e1cf413c072f', 18, 17, 'shop', '', 1778414400900000, 'arrival', 1778457605408512, 1778457605568153, 3, NULL);
INSERT INTO public.evaluations VALUES (8, 'default', '1f6bfa67-f897-48f4-b343-c8850f9ff081', 8, 7, 'shop', '', 1778414400900000, 'arrival', 1778457603516799, 1778457603843911, 3, NULL);
INSERT INTO public.evaluations VALUES (19, 'other', '19030ec8-66a2-4646-b066-24b9ee297320', 19, 18, 'agent', 'production', 1778414404000000, 'arrival', 1778457605753402, 1778457605788024, 3, NULL);
INSERT INTO public.evaluations VALUES (10, 'default', '0939d445-a95b-417b-bd98-dbf74341387f', 10, 9, 'shop', '', 1778414400900000, 'arrival', 1778457603549708, 1778457603909864, 3, NULL);
INSERT INTO public.evaluations VALUES (9, 'default', '6e9566da-5755-421f-b728-e2941f0268e2', 9, 8, 'shop', '', 1778414400900000, 'arrival', 1778457603528528, 1778457603913226, 3, NULL);
INSERT INTO public.evaluations VALUES (11, 'default', '8bd69f49-ded0-42df-9819-16c7914c1a3c', 11, 10, 'shop', '', 1778414400900000, 'arrival', 1778457603557648, 1778457604148300, 3, NULL);
INSERT INTO public.evaluations VALUES (13, 'default', 'e41b06da-a404-4de5-9c2f-fccca04c083d', 13, 12, 'shop', '', 1778414400900000, 'arrival', 1778457603639942, 1778457604201816, 3, NULL);
INSERT INTO public.evaluations VALUES (20, 'other', '685c4c60-ba32-40f4-a79c-c6969989717d', 20, 19, 'shop', '', 1778414400900000, 'arrival', 1778457606109573, 1778457606142004, 3, NULL);
INSERT INTO public.evaluations VALUES (12, 'default', 'dbdbe87b-a49b-433c-927e-70c57716ecf3', 12, 11, 'shop', '', 1778414400900000, 'arrival', 1778457603565074, 1778457604236360, 3, NULL);
INSERT INTO public.evaluations VALUES (15, 'default', '4652add1-34bf-4fb9-b06e-457210de579e', 13, 14, 'shop', '', 1778454000000000, 'arrival', 1778457604474319, 1778457604551378, 3, NULL);
INSERT INTO public.event_batches VALUES (1, 'default', 1, 1, 1778414400000000, 1778414404000000, '
t:agent_end
t:model_response
t:tool_use
t:tool_result
t:agent_start
a:agent
e:production
', 1778457601889748, NULL, NULL);
INSERT INTO public.event_batches VALUES (2, 'default', 2, 2, 1778414400000000, 1778414404000000, '
t:agent_end
t:model_response
t:tool_use
t:tool_result
t:agent_start
a:agent
e:production
', 1778457602165360, NULL, NULL);
INSERT INTO public.event_batches VALUES (3, 'default', 3, 3, 1778414400000000, 1778414404000000, '
t:agent_end
t:model_response
t:tool_use
t:tool_result
t:agent_start
a:agent
e:production
', 1778457602490362, NULL, NULL);
INSERT INTO public.event_batches VALUES (4, 'default', 3, NULL, 1778414410000000, 1778414411000000, '
t:human_input
t:agent_end
a:agent
e:production
', 1778457602641160, '\x78018d8eb10a803010437f456ed6722de8d09f7071528a883db483d752db49fc778b93a3d942485ea609968d38410d217a9bd7e43c17a350750db68dc4412a8da8250a7c359674cfc7c2b3e3904bf1824867f07c1268e899aac347aad2ee7813709bfa37417e08efa999d896fddb980740da3149', '\xf5703147f9e6724c5ea6bb8640f492a63baa46b7ed1b617d');
INSERT INTO public.event_batches VALUES (5, 'default', 5, NULL, 1778414400000000, 1778414402000000, '
t:agent_end
t:agent_start
t:model_response
a:agent
e:production
', 1778457602703286, '\x78018b8e564a4c4fcd2b51d2512a28ca4f294d2ec9cccf03728c0c8ccc740d4c750d0d420c8dac0c0c8048cf000ca280b2602df1c5258945408dd54ae9f989394a564a1ea93939f94ab5b13a449b698864666e7e4a6a4e7c516a71417e5e712ac8d8e4fcbc1290d3802667ea9164ae1192b910b7a6e6a5008dac8d8d05001fa445f2', '\x8c76383592a189c061123c7023ea5b20e3110226ef9d4660652848709dc4392c354ca743');
INSERT INTO public.event_batches VALUES (6, 'default', 6, NULL, 1778414400000000, 1778414400000000, '
t:agent_start
a:agent
e:production
', 1778457602794036, '\x78018b8e564a4c4fcd2b51d2512a28ca4f294d2ec9cccf03728c0c8ccc740d4c750d0d420c8dac0c0c8048cf000ca280b2602df1c5258945408dd54ae9f989394a564a1ea93939f94ab5b1b1001c8e18f1', '\xfd0dfab301589b020966340b');
INSERT INTO public.event_batches VALUES (8, 'default', 8, 7, 1778414400000000, 1778414400900000, '
t:model_request
t:agent_end
t:agent_start
t:model_response
a:shop
e:
', 1778457603513448, NULL, NULL);
INSERT INTO public.event_batches VALUES (9, 'default', 9, 8, 1778414400000000, 1778414400900000, '
t:model_request
t:agent_end
t:agent_start
t:model_response
a:shop
e:
', 1778457603525731, NULL, NULL);
INSERT INTO public.event_batches VALUES (10, 'default', 10, 9, 1778414400000000, 1778414400900000, '
t:agent_end
t:model_response
t:model_request
t:tool_use
t:tool_result
t:agent_start
a:shop
e:
', 1778457603546544, NULL, NULL);
INSERT INTO public.event_batches VALUES (11, 'default', 11, 10, 1778414400000000, 1778414400900000, '
t:agent_end
t:model_response
t:model_request
t:tool_use
t:tool_result
t:agent_start
a:shop
e:
', 1778457603555043, NULL, NULL);
INSERT INTO public.event_batches VALUES (13, 'default', 13, 12, 1778414400000000, 1778414400900000, '
t:model_request
t:agent_end
t:agent_start
t:model_response
a:shop
e:
', 1778457603630509, NULL, NULL);
INSERT INTO public.event_batches VALUES (15, 'default', 13, NULL, 1778454000000000, 1778454000000000, '
t:agent_end
a:shop
e:production
', 1778457604454402, '\x78018b8e562acec82f50d2512a28ca4f294d2ec9cccf03728c0c8ccc740d4c750d0d428c8cad0c0c8048cf000ca280b289e9a97925f1a979294a3ad5b5b1b1009e9e134e', '\x00b0bef981d9441cdd7f3612');
INSERT INTO public.event_batches VALUES (16, 'default', 12, 15, 1778414400000000, 1778414405900000, '
t:agent_end
t:model_response
t:model_request
t:tool_use
t:tool_result
t:human_input
t:agent_start
a:shop
e:
', 1778457604780915, NULL, NULL);
INSERT INTO public.event_batches VALUES (17, 'default', 17, 16, 1778457605330501, 1778457605330501, '
t:agent_end
t:model_response
t:model_request
t:tool_use
t:tool_result
t:agent_start
a:
e:
', 1778457605336608, NULL, NULL);
INSERT INTO public.event_batches VALUES (18, 'default', 18, 17, 1778414400000000, 1778414400900000, '
t:model_request
t:agent_end
t:agent_start
t:model_response
a:shop
e:
', 1778457605396211, NULL, NULL);
INSERT INTO public.event_batches VALUES (19, 'other', 19, 18, 1778414400000000, 1778414404000000, '
t:agent_end
t:model_response
t:tool_use
t:tool_result
t:agent_start
a:agent
e:production
', 1778457605750420, NULL, NULL);
INSERT INTO public.event_batches VALUES (20, 'other', 20, 19, 1778414400000000, 1778414400900000, '
t:model_request
t:agent_end
t:agent_start
t:model_response
a:shop
e:
', 1778457606106581, NULL, NULL);
INSERT INTO public.hourly_runs VALUES ('other', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('other', false, 'shop', 1778414400000000, '', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('other', true, NULL, 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('other', false, NULL, 1778414400000000, '', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('other', true, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414404000000, 1778414404000000);
INSERT INTO public.hourly_runs VALUES ('other', false, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414404000000, 1778414404000000);
INSERT INTO public.hourly_runs VALUES ('other', true, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414404000000, 1778414404000000);
INSERT INTO public.hourly_runs VALUES ('other', false, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778414404000000, 1778414404000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 'count', 'managed', '2', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 'count', 'managed', '2', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 'count', 'managed', '2', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 'count', 'managed', '2', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 'polite', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 'polite', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 'polite', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 'polite', 'managed', '1', 'succeeded', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 'worked', 'managed', '1', 'skipped', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 'worked', 'managed', '1', 'skipped', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 'worked', 'managed', '1', 'skipped', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 'worked', 'managed', '1', 'skipped', 1, 1778454000000000, 1778454000000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'count', 'managed', '2', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'count', 'managed', '2', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'count', 'managed', '2', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'count', 'managed', '2', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'polite', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'polite', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'polite', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'polite', 'managed', '1', 'succeeded', 6, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'worked', 'managed', '1', 'skipped', 3, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'worked', 'managed', '1', 'skipped', 3, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'worked', 'managed', '1', 'skipped', 3, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'worked', 'managed', '1', 'skipped', 3, 1778414400900000, 1778414400900000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414400900000, 1778414405900000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'count', 'managed', '2', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'count', 'managed', '2', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'count', 'managed', '2', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'count', 'managed', '2', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'polite', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'polite', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'polite', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'polite', 'managed', '1', 'succeeded', 4, 1778414402000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'skipped', 1, 1778414402000000, 1778414402000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'skipped', 1, 1778414402000000, 1778414402000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'skipped', 1, 1778414402000000, 1778414402000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'skipped', 1, 1778414402000000, 1778414402000000);
INSERT INTO public.hourly_runs VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414404000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414404000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414404000000, 1778414411000000);
INSERT INTO public.hourly_runs VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'worked', 'managed', '1', 'succeeded', 3, 1778414404000000, 1778414411000000);
INSERT INTO public.hourly_scores VALUES ('other', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414400900000, 1778414400900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('other', false, 'shop', 1778414400000000, '', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414400900000, 1778414400900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('other', true, NULL, 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414400900000, 1778414400900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('other', false, NULL, 1778414400000000, '', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414400900000, 1778414400900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('other', true, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414404000000, 1778414404000000, 0, 0, 0, 0);
INSERT INTO public.hourly_scores VALUES ('other', false, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414404000000, 1778414404000000, 0, 0, 0, 0);
INSERT INTO public.hourly_scores VALUES ('other', true, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414404000000, 1778414404000000, 0, 0, 0, 0);
INSERT INTO public.hourly_scores VALUES ('other', false, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778414404000000, 1778414404000000, 0, 0, 0, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 'count', 'managed', 'metric', '', 1, 1778454000000000, 1778454000000000, 7, 7, 7, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 'count', 'managed', 'metric', '', 1, 1778454000000000, 1778454000000000, 7, 7, 7, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 'count', 'managed', 'metric', '', 1, 1778454000000000, 1778454000000000, 7, 7, 7, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 'count', 'managed', 'metric', '', 1, 1778454000000000, 1778454000000000, 7, 7, 7, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 'no_delete', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 'no_delete', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 'no_delete', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 'polite', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 'polite', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 'polite', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 'polite', 'managed', 'assertion', '', 1, 1778454000000000, 1778454000000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'count', 'managed', 'metric', '', 6, 1778414400900000, 1778414405900000, 7.833333333333333, 4, 15, 12.13888888888889);
INSERT INTO public.hourly_scores VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'count', 'managed', 'metric', '', 6, 1778414400900000, 1778414405900000, 7.833333333333333, 4, 15, 12.13888888888889);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'count', 'managed', 'metric', '', 6, 1778414400900000, 1778414405900000, 7.833333333333333, 4, 15, 12.13888888888889);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'count', 'managed', 'metric', '', 6, 1778414400900000, 1778414405900000, 7.833333333333333, 4, 15, 12.13888888888889);
INSERT INTO public.hourly_scores VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 0.8333333333333334, 0, 1, 0.1388888888888889);
INSERT INTO public.hourly_scores VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'no_delete', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 0.8333333333333334, 0, 1, 0.1388888888888889);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'no_delete', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 0.8333333333333334, 0, 1, 0.1388888888888889);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'no_delete', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 0.8333333333333334, 0, 1, 0.1388888888888889);
INSERT INTO public.hourly_scores VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'polite', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'polite', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'polite', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'polite', 'managed', 'assertion', '', 6, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 'worked', 'managed', 'assertion', '', 3, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 'worked', 'managed', 'assertion', '', 3, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 'worked', 'managed', 'assertion', '', 3, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 'worked', 'managed', 'assertion', '', 3, 1778414400900000, 1778414405900000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'count', 'managed', 'metric', '', 4, 1778414402000000, 1778414411000000, 5, 3, 7, 2);
INSERT INTO public.hourly_scores VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'count', 'managed', 'metric', '', 4, 1778414402000000, 1778414411000000, 5, 3, 7, 2);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'count', 'managed', 'metric', '', 4, 1778414402000000, 1778414411000000, 5, 3, 7, 2);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'count', 'managed', 'metric', '', 4, 1778414402000000, 1778414411000000, 5, 3, 7, 2);
INSERT INTO public.hourly_scores VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 0.75, 0, 1, 0.1875);
INSERT INTO public.hourly_scores VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 0.75, 0, 1, 0.1875);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 0.75, 0, 1, 0.1875);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'no_delete', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 0.75, 0, 1, 0.1875);
INSERT INTO public.hourly_scores VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'polite', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'polite', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'polite', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'polite', 'managed', 'assertion', '', 4, 1778414402000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 'worked', 'managed', 'assertion', '', 3, 1778414404000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 'worked', 'managed', 'assertion', '', 3, 1778414404000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 'worked', 'managed', 'assertion', '', 3, 1778414404000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_scores VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 'worked', 'managed', 'assertion', '', 3, 1778414404000000, 1778414411000000, 1, 1, 1, 0);
INSERT INTO public.hourly_sessions VALUES ('other', true, 'shop', 1778414400000000, '', '1.4.0', 3, 1, 1778414400900000, 1778414400900000, 0);
INSERT INTO public.hourly_sessions VALUES ('other', false, 'shop', 1778414400000000, '', NULL, 3, 1, 1778414400900000, 1778414400900000, 0);
INSERT INTO public.hourly_sessions VALUES ('other', true, NULL, 1778414400000000, '', '1.4.0', 3, 1, 1778414400900000, 1778414400900000, 0);
INSERT INTO public.hourly_sessions VALUES ('other', false, NULL, 1778414400000000, '', NULL, 3, 1, 1778414400900000, 1778414400900000, 0);
INSERT INTO public.hourly_sessions VALUES ('other', true, 'agent', 1778414400000000, 'production', NULL, 3, 1, 1778414404000000, 1778414404000000, 0);
INSERT INTO public.hourly_sessions VALUES ('other', false, 'agent', 1778414400000000, 'production', NULL, 3, 1, 1778414404000000, 1778414404000000, 0);
INSERT INTO public.hourly_sessions VALUES ('other', true, NULL, 1778414400000000, 'production', NULL, 3, 1, 1778414404000000, 1778414404000000, 0);
INSERT INTO public.hourly_sessions VALUES ('other', false, NULL, 1778414400000000, 'production', NULL, 3, 1, 1778414404000000, 1778414404000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', true, 'shop', 1778454000000000, '', '1.4.0', 3, 1, 1778454000000000, 1778454000000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', false, 'shop', 1778454000000000, '', NULL, 3, 1, 1778454000000000, 1778454000000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', true, NULL, 1778454000000000, '', '1.4.0', 3, 1, 1778454000000000, 1778454000000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', false, NULL, 1778454000000000, '', NULL, 3, 1, 1778454000000000, 1778454000000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', true, 'shop', 1778414400000000, '', '1.4.0', 3, 6, 1778414400900000, 1778414405900000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', false, 'shop', 1778414400000000, '', NULL, 3, 6, 1778414400900000, 1778414405900000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', true, NULL, 1778414400000000, '', '1.4.0', 3, 6, 1778414400900000, 1778414405900000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', false, NULL, 1778414400000000, '', NULL, 3, 6, 1778414400900000, 1778414405900000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', true, 'agent', 1778414400000000, 'production', NULL, 3, 4, 1778414402000000, 1778414411000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', false, 'agent', 1778414400000000, 'production', NULL, 3, 4, 1778414402000000, 1778414411000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', true, NULL, 1778414400000000, 'production', NULL, 3, 4, 1778414402000000, 1778414411000000, 0);
INSERT INTO public.hourly_sessions VALUES ('default', false, NULL, 1778414400000000, 'production', NULL, 3, 4, 1778414402000000, 1778414411000000, 0);
INSERT INTO public.jobs VALUES (16, 'default', 16, 12, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457604788085, 1778457604788088, 1778457604854741);
INSERT INTO public.jobs VALUES (1, 'default', 1, 1, 'hosted', 'live', '{"count":1}', NULL, false, 1, '{}', NULL, 1778457601898606, 1778457601898610, 1778457601977534);
INSERT INTO public.jobs VALUES (2, 'default', 2, 1, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457602126757, 1778457602126761, 1778457602337745);
INSERT INTO public.jobs VALUES (3, 'default', 3, 2, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457602169396, 1778457602169398, 1778457602435443);
INSERT INTO public.jobs VALUES (17, 'default', 17, 17, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457605345918, 1778457605345922, 1778457605409074);
INSERT INTO public.jobs VALUES (4, 'default', 4, 3, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457602500825, 1778457602500831, 1778457602569640);
INSERT INTO public.jobs VALUES (5, 'default', 5, 3, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457602680726, 1778457602680728, 1778457602764883);
INSERT INTO public.jobs VALUES (18, 'default', 18, 18, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457605418700, 1778457605418707, 1778457605556813);
INSERT INTO public.jobs VALUES (6, 'default', 6, 5, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457602727590, 1778457602727593, 1778457602917644);
INSERT INTO public.jobs VALUES (19, 'other', 19, 19, 'hosted', 'live', '{"no_delete":4}', NULL, false, 1, '{}', NULL, 1778457605754409, 1778457605754411, 1778457605787569);
INSERT INTO public.jobs VALUES (8, 'default', 8, 8, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457603517847, 1778457603517849, 1778457603843176);
INSERT INTO public.jobs VALUES (10, 'default', 10, 10, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457603550703, 1778457603550706, 1778457603909357);
INSERT INTO public.jobs VALUES (9, 'default', 9, 9, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457603530109, 1778457603530112, 1778457603910632);
INSERT INTO public.jobs VALUES (20, 'other', 20, 20, 'hosted', 'live', '{"no_delete":4}', NULL, false, 1, '{}', NULL, 1778457606110555, 1778457606110557, 1778457606140591);
INSERT INTO public.jobs VALUES (11, 'default', 11, 11, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457603558413, 1778457603558415, 1778457604146857);
INSERT INTO public.jobs VALUES (13, 'default', 13, 13, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457603643806, 1778457603643809, 1778457604192157);
INSERT INTO public.jobs VALUES (12, 'default', 12, 12, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457603565949, 1778457603565951, 1778457604230940);
INSERT INTO public.jobs VALUES (15, 'default', 15, 13, 'hosted', 'live', '{"count":2,"no_delete":3,"polite":5,"worked":6}', NULL, false, 1, '{}', NULL, 1778457604475343, 1778457604475346, 1778457604550334);
INSERT INTO public.organisations VALUES ('other', 1778457601754615, 0);
INSERT INTO public.organisations VALUES ('default', 0, 2);
INSERT INTO public.outbox VALUES (1, 'default', 2, 'msg_eb81d172b2c744c8a4cc7c8c3b4be08f', 'alert.firing', 'alert 1', true, NULL, '{"name":"deletions","type":"alert.firing","state":"firing","key":"no_delete","statistic":"mean","direction":"below","threshold":1.0,"window_minutes":43200,"reading":{"value":0.8333333333333334,"unit":"","count":12,"failed":0,"left_out":0,"versions":["1"],"version_changed":false,"since":"2026-04-11T00:00:09.384207Z","until":"2026-05-11T00:00:09.384207Z","link":"http://127.0.0.1:43961/sessions?scores=no_delete%3A..&among=completed&from=2026-04-11T00%3A00%3A09.384207Z&to=2026-05-11T00%3A00%3A09.384207Z"},"text":"deletions is firing. In the last 43,200 minutes, the mean of no_delete was 0.8333 over 12 sessions. It fires below 1. The eval''s version did not change."}', 1778457609481189, 'delivered', 1, 1778457609481194, 1778457609899222, NULL);
INSERT INTO public.pgqueuer_log VALUES (1, '2026-12-30 02:56:34.040764+00', 1, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (2, '2026-12-30 02:56:34.075081+00', 1, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (3, '2026-12-30 02:56:34.161755+00', 1, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (4, '2026-12-30 02:56:34.280317+00', 2, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (5, '2026-12-30 02:56:34.309811+00', 2, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (6, '2026-12-30 02:56:34.312073+00', 3, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (7, '2026-12-30 02:56:34.355803+00', 3, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (8, '2026-12-30 02:56:34.525366+00', 2, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (9, '2026-12-30 02:56:34.621989+00', 3, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (10, '2026-12-30 02:56:34.642721+00', 4, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (11, '2026-12-30 02:56:34.671984+00', 4, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (12, '2026-12-30 02:56:34.745241+00', 4, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (13, '2026-12-30 02:56:34.830946+00', 5, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (14, '2026-12-30 02:56:34.858004+00', 5, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (15, '2026-12-30 02:56:34.881154+00', 6, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (16, '2026-12-30 02:56:34.908868+00', 6, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (17, '2026-12-30 02:56:34.977132+00', 5, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (18, '2026-12-30 02:56:34.988772+00', 7, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (19, '2026-12-30 02:56:35.030156+00', 7, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (20, '2026-12-30 02:56:35.120043+00', 6, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (21, '2026-12-30 02:56:35.179156+00', 7, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (22, '2026-12-30 02:56:35.667483+00', 8, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (23, '2026-12-30 02:56:35.667483+00', 9, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (24, '2026-12-30 02:56:35.667483+00', 10, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (25, '2026-12-30 02:56:35.667483+00', 11, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (26, '2026-12-30 02:56:35.667483+00', 12, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (27, '2026-12-30 02:56:35.75122+00', 8, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (28, '2026-12-30 02:56:35.753215+00', 9, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (29, '2026-12-30 02:56:35.755275+00', 10, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (30, '2026-12-30 02:56:35.768668+00', 13, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (31, '2026-12-30 02:56:35.768668+00', 14, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (32, '2026-12-30 02:56:36.080349+00', 8, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (33, '2026-12-30 02:56:36.09103+00', 11, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (34, '2026-12-30 02:56:36.098083+00', 10, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (35, '2026-12-30 02:56:36.108345+00', 9, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (36, '2026-12-30 02:56:36.110545+00', 12, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (37, '2026-12-30 02:56:36.111992+00', 13, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (38, '2026-12-30 02:56:36.366603+00', 11, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (39, '2026-12-30 02:56:36.383599+00', 14, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (40, '2026-12-30 02:56:36.396438+00', 13, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (41, '2026-12-30 02:56:36.417213+00', 12, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (42, '2026-12-30 02:56:36.51542+00', 14, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (43, '2026-12-30 02:56:36.631196+00', 15, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (44, '2026-12-30 02:56:36.646984+00', 15, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (45, '2026-12-30 02:56:36.735339+00', 15, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (46, '2026-12-30 02:56:36.935926+00', 16, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (47, '2026-12-30 02:56:36.958966+00', 16, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (48, '2026-12-30 02:56:37.042141+00', 16, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (49, '2026-12-30 02:56:37.495014+00', 17, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (50, '2026-12-30 02:56:37.515942+00', 17, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (51, '2026-12-30 02:56:37.532433+00', 18, 'queued', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (52, '2026-12-30 02:56:37.592979+00', 17, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (53, '2026-12-30 02:56:37.620311+00', 18, 'picked', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (54, '2026-12-30 02:56:37.740329+00', 18, 'successful', 0, 'default/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (55, '2026-12-30 02:56:37.907667+00', 19, 'queued', 0, 'other/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (56, '2026-12-30 02:56:37.926949+00', 19, 'picked', 0, 'other/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (57, '2026-12-30 02:56:37.964982+00', 19, 'successful', 0, 'other/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (58, '2026-12-30 02:56:38.264856+00', 20, 'queued', 0, 'other/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (59, '2026-12-30 02:56:38.281881+00', 20, 'picked', 0, 'other/live', NULL, false);
INSERT INTO public.pgqueuer_log VALUES (60, '2026-12-30 02:56:38.311321+00', 20, 'successful', 0, 'other/live', NULL, false);
INSERT INTO public.revisions VALUES (1, 'default', 1, 'sha256:52a5d208d44c7e98e33f96cbc1eb6eed26f32de81978f3e473657f12cc3392ae', 5, 1778457601884344, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (2, 'default', 2, 'sha256:738cdc2622788134dcf8a7d676732f87518fa08df9d36032d72526e2e6213dc4', 5, 1778457602159946, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (3, 'default', 3, 'sha256:65702103db92878a93e54009111074a7152ac3f02cd3f598cc82dcf384880958', 5, 1778457602483468, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (4, 'default', 3, 'sha256:690ac34aa34e099f65e5d684708328f6d2839f5ff94dab65dd62cf6ebe507afa', 7, 1778457602670706, 3, 4, 1778414411000000, true);
INSERT INTO public.revisions VALUES (5, 'default', 5, 'sha256:04d2e8ebcc26aa6f19dde2e982df06591b27b247e3703c49c53e356897c499d3', 3, 1778457602720671, 0, 5, 1778414402000000, true);
INSERT INTO public.revisions VALUES (7, 'default', 8, 'sha256:81efdff5ae0a5133310d16c7002f242de48c35a618bbf68ed08c5f897229848b', 6, 1778457603510799, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (8, 'default', 9, 'sha256:55888833c8d882e2aac3d6594a613ede7fa5e8f263ed6161c047e73bf5595b81', 4, 1778457603523352, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (9, 'default', 10, 'sha256:38d2df9ba909ab99fe02b17d3acebd60855e187e6f47a79018bafe15dad999b7', 8, 1778457603537956, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (10, 'default', 11, 'sha256:7533ef0a43e496b962e0f58a831a26aec5d22c71332581296f9401ce93f7c26c', 8, 1778457603553120, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (11, 'default', 12, 'sha256:8fe3b373da0e1d74d9f1fc6b4cb0cf276b132f1cfd951d355aa8184a893d4354', 8, 1778457603560650, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (12, 'default', 13, 'sha256:2d29ce62cc775c9d15b7f9e323d0de2ecfc9709620cce206ae872be6b432d874', 6, 1778457603622126, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (14, 'default', 13, 'sha256:b74cf2183b478a0cb073903309cd7d2cebc233a699a8e4312ef51b18eec31b49', 7, 1778457604469540, 13, 15, 1778454000000000, true);
INSERT INTO public.revisions VALUES (15, 'default', 12, 'sha256:be86242311ec45eed52ff1c0e29fbb8636743d45543fc03ba7ca689594f81706', 15, 1778457604777390, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (16, 'default', 17, 'sha256:6dc6224fbb9fb1146b4872a3f1178a095fb6a01c44bd845271171970ea237c18', 8, 1778457605335163, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (17, 'default', 18, 'sha256:9647324475c548420ae5a8ec4a39bd973366e4bf7fa69866ee999e86b28138d8', 6, 1778457605377689, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (18, 'other', 19, 'sha256:0cfbf6592712350281909dead8716ed5619df6f05d149101299ec21fe27e1f0c', 5, 1778457605747351, NULL, NULL, NULL, true);
INSERT INTO public.revisions VALUES (19, 'other', 20, 'sha256:81efdff5ae0a5133310d16c7002f242de48c35a618bbf68ed08c5f897229848b', 6, 1778457606104477, NULL, NULL, NULL, true);
INSERT INTO public.runs VALUES (1, 'default', 1, 'managed', 'count', '1', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":0.0}]', NULL, NULL, NULL, NULL, 3.729, 1778457601964264, false);
INSERT INTO public.runs VALUES (2, 'default', 2, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":5.0}]', NULL, NULL, NULL, NULL, 1.396, 1778457602314807, false);
INSERT INTO public.runs VALUES (3, 'default', 2, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 1.636, 1778457602314807, false);
INSERT INTO public.runs VALUES (4, 'default', 2, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 4.589, 1778457602314807, false);
INSERT INTO public.runs VALUES (5, 'default', 2, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 14.462, 1778457602314807, false);
INSERT INTO public.runs VALUES (6, 'default', 3, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":5.0}]', NULL, NULL, NULL, NULL, 3.388, 1778457602424939, false);
INSERT INTO public.runs VALUES (7, 'default', 3, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":false}]', NULL, NULL, NULL, NULL, 0.888, 1778457602424939, true);
INSERT INTO public.runs VALUES (8, 'default', 3, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 12.798, 1778457602424939, false);
INSERT INTO public.runs VALUES (9, 'default', 3, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 9.866, 1778457602424939, false);
INSERT INTO public.runs VALUES (10, 'default', 4, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":5.0}]', NULL, NULL, NULL, NULL, 3.382, 1778457602557879, false);
INSERT INTO public.runs VALUES (11, 'default', 4, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 5.378, 1778457602557879, false);
INSERT INTO public.runs VALUES (12, 'default', 4, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 17.126, 1778457602557879, false);
INSERT INTO public.runs VALUES (13, 'default', 4, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 7.893, 1778457602557879, false);
INSERT INTO public.runs VALUES (14, 'default', 5, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":7.0}]', NULL, NULL, NULL, NULL, 10.316, 1778457602744021, false);
INSERT INTO public.runs VALUES (15, 'default', 5, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 7.966, 1778457602744021, false);
INSERT INTO public.runs VALUES (16, 'default', 5, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 4.246, 1778457602744021, false);
INSERT INTO public.runs VALUES (17, 'default', 5, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 3.543, 1778457602744021, false);
INSERT INTO public.runs VALUES (18, 'default', 6, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":3.0}]', NULL, NULL, NULL, NULL, 16.193, 1778457602904601, false);
INSERT INTO public.runs VALUES (19, 'default', 6, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 16.711, 1778457602904601, false);
INSERT INTO public.runs VALUES (20, 'default', 6, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 3.192, 1778457602904601, false);
INSERT INTO public.runs VALUES (21, 'default', 6, 'managed', 'worked', '1', 'skipped', '[]', NULL, 'condition_false', NULL, NULL, 7.241, 1778457602904601, false);
INSERT INTO public.runs VALUES (26, 'default', 8, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":6.0}]', NULL, NULL, NULL, NULL, 5.224, 1778457603832693, false);
INSERT INTO public.runs VALUES (27, 'default', 8, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 2.082, 1778457603832693, false);
INSERT INTO public.runs VALUES (28, 'default', 8, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 11.836, 1778457603832693, false);
INSERT INTO public.runs VALUES (29, 'default', 8, 'managed', 'worked', '1', 'skipped', '[]', NULL, 'condition_false', NULL, NULL, 2.322, 1778457603832693, false);
INSERT INTO public.runs VALUES (30, 'default', 9, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":4.0}]', NULL, NULL, NULL, NULL, 4.557, 1778457603882023, false);
INSERT INTO public.runs VALUES (31, 'default', 9, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 4.115, 1778457603882023, false);
INSERT INTO public.runs VALUES (32, 'default', 9, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 11.307, 1778457603882023, false);
INSERT INTO public.runs VALUES (33, 'default', 9, 'managed', 'worked', '1', 'skipped', '[]', NULL, 'condition_false', NULL, NULL, 5.799, 1778457603882023, false);
INSERT INTO public.runs VALUES (34, 'default', 10, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":8.0}]', NULL, NULL, NULL, NULL, 21.434, 1778457603895063, false);
INSERT INTO public.runs VALUES (35, 'default', 10, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":false}]', NULL, NULL, NULL, NULL, 9.341, 1778457603895063, true);
INSERT INTO public.runs VALUES (36, 'default', 10, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 24.296, 1778457603895063, false);
INSERT INTO public.runs VALUES (37, 'default', 10, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 20.303, 1778457603895063, false);
INSERT INTO public.runs VALUES (38, 'default', 11, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":8.0}]', NULL, NULL, NULL, NULL, 7.6, 1778457604133170, false);
INSERT INTO public.runs VALUES (39, 'default', 11, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 26.749, 1778457604133170, false);
INSERT INTO public.runs VALUES (40, 'default', 11, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 5.446, 1778457604133170, false);
INSERT INTO public.runs VALUES (41, 'default', 11, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 15.582, 1778457604133170, false);
INSERT INTO public.runs VALUES (42, 'default', 13, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":6.0}]', NULL, NULL, NULL, NULL, 2.98, 1778457604167049, false);
INSERT INTO public.runs VALUES (43, 'default', 13, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 7.181, 1778457604167049, false);
INSERT INTO public.runs VALUES (44, 'default', 13, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 5.773, 1778457604167049, false);
INSERT INTO public.runs VALUES (45, 'default', 13, 'managed', 'worked', '1', 'skipped', '[]', NULL, 'condition_false', NULL, NULL, 9.345, 1778457604167049, false);
INSERT INTO public.runs VALUES (46, 'default', 12, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":8.0}]', NULL, NULL, NULL, NULL, 4.021, 1778457604197784, false);
INSERT INTO public.runs VALUES (47, 'default', 12, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 16.366, 1778457604197784, false);
INSERT INTO public.runs VALUES (48, 'default', 12, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 8.36, 1778457604197784, false);
INSERT INTO public.runs VALUES (49, 'default', 12, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 5.904, 1778457604197784, false);
INSERT INTO public.runs VALUES (70, 'other', 19, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":false}]', NULL, NULL, NULL, NULL, 1.032, 1778457605781863, true);
INSERT INTO public.runs VALUES (54, 'default', 15, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":7.0}]', NULL, NULL, NULL, NULL, 3.237, 1778457604536044, false);
INSERT INTO public.runs VALUES (55, 'default', 15, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 0.719, 1778457604536044, false);
INSERT INTO public.runs VALUES (56, 'default', 15, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 7.095, 1778457604536044, false);
INSERT INTO public.runs VALUES (57, 'default', 15, 'managed', 'worked', '1', 'skipped', '[]', NULL, 'condition_false', NULL, NULL, 2.202, 1778457604536044, false);
INSERT INTO public.runs VALUES (62, 'default', 17, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":8.0}]', NULL, NULL, NULL, NULL, 2.099, 1778457605392474, false);
INSERT INTO public.runs VALUES (63, 'default', 17, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 4.531, 1778457605392474, false);
INSERT INTO public.runs VALUES (64, 'default', 17, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 0.863, 1778457605392474, false);
INSERT INTO public.runs VALUES (65, 'default', 17, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 5.021, 1778457605392474, false);
INSERT INTO public.runs VALUES (58, 'default', 16, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":15.0}]', NULL, NULL, NULL, NULL, 1.415, 1778457604850833, false);
INSERT INTO public.runs VALUES (59, 'default', 16, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 7.737, 1778457604850833, false);
INSERT INTO public.runs VALUES (60, 'default', 16, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 9.769, 1778457604850833, false);
INSERT INTO public.runs VALUES (61, 'default', 16, 'managed', 'worked', '1', 'succeeded', '[{"result_key":"worked","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 19.036, 1778457604850833, false);
INSERT INTO public.runs VALUES (66, 'default', 18, 'managed', 'count', '2', 'succeeded', '[{"result_key":"count","result_kind":"metric","numeric_value":6.0}]', NULL, NULL, NULL, NULL, 19.619, 1778457605547942, false);
INSERT INTO public.runs VALUES (67, 'default', 18, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 3.308, 1778457605547942, false);
INSERT INTO public.runs VALUES (68, 'default', 18, 'managed', 'polite', '1', 'succeeded', '[{"result_key":"polite","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 6.353, 1778457605547942, false);
INSERT INTO public.runs VALUES (69, 'default', 18, 'managed', 'worked', '1', 'skipped', '[]', NULL, 'condition_false', NULL, NULL, 8.387, 1778457605547942, false);
INSERT INTO public.runs VALUES (71, 'other', 20, 'managed', 'no_delete', '1', 'succeeded', '[{"result_key":"no_delete","result_kind":"assertion","bool_value":true}]', NULL, NULL, NULL, NULL, 1.853, 1778457606135105, false);
INSERT INTO public.scores VALUES (1, 'count', 'managed', 'metric', 0, '');
INSERT INTO public.scores VALUES (2, 'count', 'managed', 'metric', 5, '');
INSERT INTO public.scores VALUES (2, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (2, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (2, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (3, 'count', 'managed', 'metric', 5, '');
INSERT INTO public.scores VALUES (3, 'no_delete', 'managed', 'assertion', 0, '');
INSERT INTO public.scores VALUES (3, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (3, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (4, 'count', 'managed', 'metric', 5, '');
INSERT INTO public.scores VALUES (4, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (4, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (4, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (5, 'count', 'managed', 'metric', 7, '');
INSERT INTO public.scores VALUES (5, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (5, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (5, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (6, 'count', 'managed', 'metric', 3, '');
INSERT INTO public.scores VALUES (6, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (6, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (8, 'count', 'managed', 'metric', 6, '');
INSERT INTO public.scores VALUES (8, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (8, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (9, 'count', 'managed', 'metric', 4, '');
INSERT INTO public.scores VALUES (9, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (9, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (10, 'count', 'managed', 'metric', 8, '');
INSERT INTO public.scores VALUES (10, 'no_delete', 'managed', 'assertion', 0, '');
INSERT INTO public.scores VALUES (10, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (10, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (11, 'count', 'managed', 'metric', 8, '');
INSERT INTO public.scores VALUES (11, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (11, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (11, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (13, 'count', 'managed', 'metric', 6, '');
INSERT INTO public.scores VALUES (13, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (13, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (12, 'count', 'managed', 'metric', 8, '');
INSERT INTO public.scores VALUES (12, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (12, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (12, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (15, 'count', 'managed', 'metric', 7, '');
INSERT INTO public.scores VALUES (15, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (15, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (16, 'count', 'managed', 'metric', 15, '');
INSERT INTO public.scores VALUES (16, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (16, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (16, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (17, 'count', 'managed', 'metric', 8, '');
INSERT INTO public.scores VALUES (17, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (17, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (17, 'worked', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (18, 'count', 'managed', 'metric', 6, '');
INSERT INTO public.scores VALUES (18, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (18, 'polite', 'managed', 'assertion', 1, '');
INSERT INTO public.scores VALUES (19, 'no_delete', 'managed', 'assertion', 0, '');
INSERT INTO public.scores VALUES (20, 'no_delete', 'managed', 'assertion', 1, '');
INSERT INTO public.sessions VALUES (9, 'default', 'bare_answer', 'shop', '', 1778414400000000, 1778414400900000, 4, 1778457603526190, 8, 1206, 9, 9, 9, 1778414400900000, 1778414400900000, NULL, false, false, NULL, 9, 1778457603913226, 3, 0.6472868887853984, false);
INSERT INTO public.sessions VALUES (11, 'default', 'traced', 'shop', '', 1778414400000000, 1778414400900000, 8, 1778457603555473, 10, 2227, 11, 11, 11, 1778414400900000, 1778414400900000, NULL, false, false, NULL, 11, 1778457604148300, 3, 0.8448707504544544, false);
INSERT INTO public.sessions VALUES (1, 'default', 'whole', 'agent', 'production', 1778414400000000, 1778414404000000, 5, 1778457601891577, 1, 866, 1, 1, 1, 1778414404000000, 1778414404000000, NULL, false, false, NULL, 2, 1778457602338607, 3, 0.3646148925595014, false);
INSERT INTO public.sessions VALUES (2, 'default', 'deleter', 'agent', 'production', 1778414400000000, 1778414404000000, 5, 1778457602166064, 2, 880, 2, 2, 2, 1778414404000000, 1778414404000000, NULL, false, false, NULL, 3, 1778457602435985, 3, 0.5387316991157327, false);
INSERT INTO public.sessions VALUES (6, 'default', 'open', 'agent', 'production', 1778414400000000, 1778414400000000, 1, 1778457602795654, NULL, 64, 6, 0, 0, NULL, NULL, NULL, false, false, NULL, NULL, NULL, NULL, 0.13783225986504277, false);
INSERT INTO public.sessions VALUES (3, 'default', 'continued', 'agent', 'production', 1778414400000000, 1778414411000000, 7, 1778457602642251, 4, 995, 4, 4, 3, 1778414411000000, 1778414404000000, NULL, false, false, NULL, 5, 1778457602768536, 3, 0.05438807090587616, false);
INSERT INTO public.sessions VALUES (5, 'default', 'ended', 'agent', 'production', 1778414400000000, 1778414402000000, 3, 1778457602704054, 5, 178, 5, 5, 0, 1778414402000000, NULL, NULL, false, false, NULL, 6, 1778457602922011, 3, 0.9081368224501354, false);
INSERT INTO public.sessions VALUES (8, 'default', 'bare', 'shop', '', 1778414400000000, 1778414400900000, 6, 1778457603514306, 7, 1681, 8, 8, 8, 1778414400900000, 1778414400900000, NULL, false, false, NULL, 8, 1778457603843911, 3, 0.6074608162163493, false);
INSERT INTO public.sessions VALUES (10, 'default', 'bare_tools', 'shop', '', 1778414400000000, 1778414400900000, 8, 1778457603547312, 9, 2155, 10, 10, 10, 1778414400900000, 1778414400900000, NULL, false, false, NULL, 10, 1778457603909864, 3, 0.04357030087302505, false);
INSERT INTO public.sessions VALUES (13, 'default', 'bare_continued', 'shop', '', 1778414400000000, 1778454000000000, 7, 1778457604454957, 14, 1739, 15, 15, 13, 1778454000000000, 1778414400900000, NULL, false, false, NULL, 15, 1778457604551378, 3, 0.6563661370481206, false);
INSERT INTO public.sessions VALUES (12, 'default', 'two_turns', 'shop', '', 1778414400000000, 1778414405900000, 15, 1778457604781588, 15, 3826, 16, 16, 16, 1778414405900000, 1778414405900000, NULL, false, false, NULL, 16, 1778457604855226, 3, 0.508934739784177, false);
INSERT INTO public.sessions VALUES (17, 'default', 'chat_log', '', '', 1778457605330501, 1778457605330501, 8, 1778457605337360, 16, 1047, 17, 17, 17, 1778457605330501, 1778457605330501, NULL, false, false, NULL, 17, 1778457605411336, 3, 0.9553027699801468, false);
INSERT INTO public.sessions VALUES (18, 'default', 'trace_file', 'shop', '', 1778414400000000, 1778414400900000, 6, 1778457605398385, 17, 1687, 18, 18, 18, 1778414400900000, 1778414400900000, NULL, false, false, NULL, 18, 1778457605568153, 3, 0.3082242122796224, false);
INSERT INTO public.sessions VALUES (19, 'other', 'whole', 'agent', 'production', 1778414400000000, 1778414404000000, 5, 1778457605751130, 18, 878, 19, 19, 19, 1778414404000000, 1778414404000000, NULL, false, false, NULL, 19, 1778457605788024, 3, 0.3646148925595014, false);
INSERT INTO public.sessions VALUES (20, 'other', 'bare', 'shop', '', 1778414400000000, 1778414400900000, 6, 1778457606107011, 19, 1681, 20, 20, 20, 1778414400900000, 1778414400900000, NULL, false, false, NULL, 20, 1778457606142004, 3, 0.6074608162163493, false);
INSERT INTO public.span_chunks VALUES (1, 1, '\xffaad39b2d822fc6c8818f56be5d27e04e1844086cf208e694feecee391ecec71e9c2adcfe84bebf2c15062ed2684baa0655f23e3afa3dfa569f238971be1095', '\xc6a916bd43b444d78bfa9a65fe949bd5968bd999e2712f295da24abcc2f7b7f1e3f8bd14d75243e31b76d38c88cddd26', '\x7801bd55db8e9b3010fd15e4678a42975ddabcf4b95fd08708a12999dd58716cea4bb555c4bf77c638095992362ba5e5097b98db397386d56a2fac5128962238b422171e5f3d9dbe6dd062265d66ec1a6d567f2193c51f019d7762b96af8e4821a0f437e8c02ce49e741fb63281d943af3dd0bb9a60c5d499f68d8716e65cc36f47406fb1276a839ec5ec4d462590fc3d574de18753dd399db3ced589909be0fdcb2dbc8bec735857b06a9e865f90ccae1d050fa15e1e42d74d8c6da177f7eb833d783bef4f1d323197bb0d4e4457345e6844ab7019fedcc1ad507a0dbadd48c5bbce0041e2c955dd6f5a7aaac2aaaa84c55e502f9cb93a53c591c12412655163be286c79829764c263581d27ab3454d5c907f2e46a026775c83e95b8be08ca6ca988cb603a51c85b4d8ab5fcc621aafff331822682a879adf8b17d42dc8c2f468c153cbc50455310c44e9222f9b86b8bd1bb54fd4f76dd4e22b76c123816954769cfec4701aea19c11f0f533723f8e1648924bc951593324e5b54dd65951d183e93c2dff19cb61271bd2ba4f5cd90be532d2c98f8ccc07c3c59fea55a583b37e9447cf5d9065c96f653119dae6ee2772ae0e1be0ae0ed3551c0b861d3344afd93d6490b244c4fcdc4eed3c4c73b729d8dfc810a5a3f6f76dae783297af9405b4a982dc7b8b8e1c60cbce4635ef0decaefa4c0f8a3b1a86887f18fa82caa622186fc0614a7eda4b96f9adf8949373a');
INSERT INTO public.span_chunks VALUES (2, 2, '\xe674b556693993f4bc68e51d9edb3c7c7f2d822518ce1b413be8fdb8193e788f61437c7555808ad9697198db9c072fd9', '\x', '\x7801c553cb6e833010fc9568cf14414495c7af20642dc46a2c1c1bd9eb5e10ffde35b10a6d50d543a3fab8e39d190f435d37595d8f400e3b29d405ce50fc7cf690811fd06c5dee4e0c0ee8a4a14df8c8b0c19b6495ee8ab4bbd98bd42fc8d35e99a83d0fa200a123389787c3b12aab8a1d95c9550632de5c907241bcf45ed9e4ac651bcc74674cccb39432432041b697c63351516460037d9d450776104ea2b7867d91b55a74a8b567ca6078ce1e46789346a0caed201d122be7abc7c1346575c3e9fe59b82d6b3f25dc98ef7c1ec27d5d90e7851ba3fec758632957b19aa0f5674b9579e79e08e40f4d3b7f9d7da6aace335e7dacea92d9b7aa9e1684b72870fdc0f69163a3b877fe3324552472aa0d2479690427355733fe47655ee5054cbf69e5fa31a99d4df30187852aee');
INSERT INTO public.span_chunks VALUES (3, 3, '\x073a5280138bf89ddc9208c219c862851f4902b152316420e793bf718c4b69b49b151904929b4b1066ca5d90099a66228ecd1b381854b34c6561972d334be5ee', '\x', '\x7801b554d16e83300cfc95cacf0c41cbd4adbf82104ac15ba3d20425a69a54f5dfe7846c616db731a9cb13f225f6f97447595649599e808c68b0962d6c20fbf9ac2001db0b75e372be6c19ec85414537e18661250ec8539a9da0c541b7d83d08aeeea572b37dc10d20610836f97afd54e445c18cf2c02a017437239247c4a2b55207665ba65193d69de57e63dfd0df0f94aa1f88f13d2acbedb22c013dd0d79ae3a1fbdaa0b05a313bd7ad6e44e75b0e8aebcce404afa86a2153dda311c4f3d3c98a703e2765c51adf4d62e475e6498c6fd80c348ab060a191bfb569d144bddd46b7e45e7e78e04aee5544bc1c61d78bf64ea4d1018df3cbef5a4db9de5fb397d99afdd196ce99fe5ce9f41891ffb6a533e92c91dd72f717d7857a62483574dd67caa53a72c26ac111a185dd799e21eabec64fafa31e95bb88fa7344f8150d1c5cd07bd7e3dbe08f533610660b2223b71c0a7e7a02c39910d6fd8df2b4483338cf71ea74a5206655bd03e60d8b2e');
INSERT INTO public.span_chunks VALUES (4, 4, '\x5f20805f4d8b044c03c10138571125bf6355bb7be891dd0a5d0ee935af5f2902', '\x', '\x7801ad91d16e83300c457fa5f233434442eada5f4108b9adb546500725cef680f8f739c006d3d8b487e52dbe89eff57155d559550d201eafd4d81b9ca1f8fd949041e891771e9b9351b1474f2cbb72a132e383d4e57a47393cdc8dba27d46a6b39794f856420e805cee6787c2e4d596a22b3a4ca80d2cb5531ab122804eb9664178dd1208737f2da706ebc184c8e96fb288db8963868bfa2c8c045f95a4b415cdf78c2e058e3a59b368bac150d31c00b718336773d7914b5ce37d3c1386655ad78ff8d6ec2b7a1cbb1eb3e795a7ed5511ad4447208f729e70275aaed42fdd8f437a8a755d155485442e0dad4e367c4b38d429acd51c4db4b14d2bf0378ea14625abcc9cbbc80f12f14b7332d34ebfa1d4655cac4');
INSERT INTO public.span_chunks VALUES (5, 5, '\xb0ee4e5c0c26976225fe53d2d158b40e8273925cd70c6650d35a648cae545b1cb911ac9715c0257afd929a6475a8ac446b42069d423a17140193d6ee2df09ef1', '\xc6a916bd43b444d78bfa9a65fe949bd52d6adcf9088730b9dc0fd71c9083ee1c6347d74b57cc2fb080ebeb82f383d571', '\x7801bd554d8f9b3010fd2bc8678ac22e5b5a2e7bee2fe82142c825930d8a63537bdc6e15f1df3b639c842c499b95d272c21e7b3ede9b375e2ef7c21a05a212de8115a94078455a7ddd8085a47389b12bb049f94c260bdf3d3874a25ad6bc725e8d8b213d7a91ce750ea5c6a32bed953abbbb17dd8a22b44f7444cb1dc756c66c7d4f6b695ffc0e34bbdd8b105a54e5305c0d87c6a8eb91ceaecdc38e99198fbde792dda6eb7b5891bbb5ec14fd546ba91c0c35855f124e68650b4dc87df1e78f2b73bdd4170ee76b36f6d2529117cd0599232aed4662b2332b501f24ed6e3bcdb8850d0e80d252da79597e2af2a2a08cf298552a804f9e2cf9c9e28008323133fc691af4563b7237ba8dee43bc4e132e0d9a2dd0818a5ca462c46ab2c76998beb1209dd1941cf3d1b452297669a157bf98c8d861ffa73784d7940ed5bf172fa01bd965a6072b91aace26c08a61205617695ed744efddd8fd4875dfc62ebc42eb11084ca392a30022c9b1af671c3f1c1a6fc6f1e3c9124878ab2c26656cb820bccb423b307ca686bfe3392d25e07a5748cb9b217da7605833e19b81f974b2fc63c1b07c6e928af882c946ba244ea92c5cba3a8fdf2982c7fb8a8067d84404e39c8d0dd9e91f34511a49da442a26541f9b3eecd1d559d71fd8a009f466b27d3e98c22df434a884d9b28f6b736e0cc2d33e849688b6fb463a0c2f8e0545938c5fa43c2bb28518d21b809c5614bbbfae7f03aeb63d37');
INSERT INTO public.span_chunks VALUES (6, 6, '\xe9e04e9e9cf4f46a66b9fa5b721ba3dd1cfd2a34f5d49865a8c8b077dc8baf7cdfada938ea220ae955b73e1dac29d632', '\x', '\x7801c553cb6ec3300cfb9541e72c48b0147dfc4a10186a2aac465d39b0e55d8afefbe43458bab52876d8c347d122698669dbae68db1348c09e8cddc106aac7670d05c401f9cee597d542c10103b1dc851b85198fa42afd1ee5e9e877e49e51a707cb597b1c6401c120b0a997cb5553378d3aaa27570550be3923f58c448ad1fac9d9566d98deb3584eb453ce0bf7a4318a5a1e9218f107e2a8945555804ff27996bdf8c104c2e8591d8af7cef4e85c54cac43a573727782536684b3f5040510fe5d533e17c2eda4e73feb19897aafd2b31e7a4c77313f36246fe22e61cfa3f069c8b7a153027e73e9a6bf94d1b63503fb93cc5fde873aaef38d3d5dbfacee97da9ef7a46744b921611fc21733c2cf3456903933e8a04bb4d42ba7e82404eeb9affb2ba6cca0acedf69eaf5b3a6c676dd3bb8c73678');
INSERT INTO public.span_chunks VALUES (8, 5, '\x4be00201538d2df983104fa11289eb0ae19b77092b2890cc033801abf7a2b28e29187872f0ea72cb4bd24d9125344cf6d6fa56b8d14e238ebbed91467b278c98', '\x6f4f00ef261857e947c0efde5892f7275b09205d904173f17ff7006aabd0d0f64a0baa7df3182c5ea06d6098848d7887177eecf3097f4f0d81b2a5b58850da68', '\x7801b555c18e9b3010fd15e43345b025cd6e2e558ffd8608216f98dd58716c6a8fdbad22febd63e3041292964829373c66e6cd7bf386f5fac08c96c0568c5b2b2c72852c65081f4847df31d9729bd8ad685b68320a18f8e1c0a265ab75e5dfac93fd4b979e12390b66c8f14d3589b089c04428eb0c345f67a699e2514eca330807261a82b9f9422915dffb2ea4d63bd7d23b37ef6e0fcaa33b306d1ac2b45a76dd4dd4a8b53ca19e543afb6c5ab6bfaf1db6cef31609a3746f5c48208c6f5c5ae82a2abf26c6d1f00dd4017bfef7c777665baeae5c7e5abc50b0e5869abc1a7ea6706465b3e598ec7503f213a7d39d509eb770e00b203704bb582e9fcba22cf3455e445429037f73881443c4020d8c8ec8f097aed11965295d9f36a60ff584225e6ad43ba00b2b4a91b29eabd19987a1dbda00b75a1138af47bde152fa94065af9db0b797356278a4d45ba7b3698530487fa3fb077503517996ec170a4aeb311b1aceb48d53c5d5415c9fb3075bd50f3d4850fd838042253cbe4648028729ceb89c64fc7c19b68fc798804112e9de545e9072e18efbad18e0a9fb9e1df7c8e5b09bc3e94d2d7d994de699872a0ecc2308b21f29f0de3ed33cb2af7adf53b4db07cac09fc0e1b99a077791c48a17ed246a9397913e91f15ba8f431fcee8d3c9d41fd5a00d7421d4cb3114be42478b8ae99dcf716bcff545fcb60fa539a211afe4c3f0c731206993f93f52919559ceba740691e38ee2f457d51f461b55f0');
INSERT INTO public.span_chunks VALUES (9, 9, '\xb795d2c434cddac2160292a6d0c4d729e7ac5560da780a9a485d853f170c8a666c43cbc039beffba936656286f3b7155', '\xc6a916bd43b444d78bfa9a65fe949bd515da52de22944d20da4d5c08b82b342d8eade40f79e42f0f42a9689e6be59975', '\x7801bd54cb6ec23010fc95c8e71411a04ac5a5e77e410f51146dc342228cedfa2151a1fc7bd78e2150a0a5126d4eb1d7ded99dd97151ec98961cd99c39839aa5cce2d6d2eab5418d496b12a917a893fc99421adf1d1a6bd8bc28fdca38de2fbaf490058c698d05610fa984e3fce4ee8eb50b42a8733a2260e3b1b9946ba7680d7ae536287cda1d0bd06c9e77dd55382b25bf8e7472ed1cb6af4c3aab9c6fd934ad52b8a0744b6839fdcc97c00d7625c117c493d55063156a1f7ffff9ce8c0271e1f0e4cd0328d0d4e4c5704de1c84add804d367281fc016877dd0acf5bd8f0001634959de5f9d32c9bcda8a22c569532f427874836440c92403256a6a5b49c36285b9f35660f70ad205a2a2bd728480dca90b29eaaa33d5f855495463052506d5e8eaa06ce7d4a8d8a7f781de380fdcf683027a81c6a7fc756282a684752a1064b4d8f8e78655d47a28ed3ac2c49ddbb898bd4f76de2e2166b6791c8943c39cc7fd4388ef599c493fddc9d493c1d224184afc6f2a2f4f3167c77d9677b854fccf0339fc7ad045eef4ae9f2664a7fe9176f99f09d91f93844fed62fde3d373985bdd8a40193c4376a142e5d7d8d7fe9812979a02c3f011e70da75');
INSERT INTO public.span_chunks VALUES (10, 10, '\xe674b556693993f4bc68e51d9edb3c7c7f2d822518ce1b413be8fdb8193e788f61437c7555808ad9697198db9c072fd9', '\x', '\x7801c553cb6e833010fc9568cf14414495c7af20642dc46a2c1c1bd9eb5e10ffde35b10a6d50d543a3fab8e39d190f435d37595d8f400e3b29d405ce50fc7cf690811fd06c5dee4e0c0ee8a4a14df8c8b0c19b6495ee8ab4bbd98bd42fc8d35e99a83d0fa200a123389787c3b12aab8a1d95c9550632de5c907241bcf45ed9e4ac651bcc74674cccb39432432041b697c63351516460037d9d450776104ea2b7867d91b55a74a8b567ca6078ce1e46789346a0caed201d122be7abc7c1346575c3e9fe59b82d6b3f25dc98ef7c1ec27d5d90e7851ba3fec758632957b19aa0f5674b9579e79e08e40f4d3b7f9d7da6aace335e7dacea92d9b7aa9e1684b72870fdc0f69163a3b877fe3324552472aa0d2479690427355733fe47655ee5054cbf69e5fa31a99d4df30187852aee');
INSERT INTO public.stale_hours VALUES (26, 'default', 1778457600000000);
INSERT INTO public.tombstones VALUES ('default', '1185f37d33b0f89e331f101a51bb8e51', 1778457603059703);
INSERT INTO public.tombstones VALUES ('default', '50c75c1eb20c892cb23b11b6d9186eb0', 1778457604429154);
INSERT INTO public.tombstones VALUES ('default', 'a2bc4d47e9524a8b9a0a04bfdbb6202b', 1778457604429154);
INSERT INTO public.traced_sessions VALUES (2, 'default', 'bare', 2, 1025, 1778457603148935, NULL, false);
INSERT INTO public.traced_sessions VALUES (4, 'default', 'bare_answer', 2, 690, 1778457603173754, NULL, false);
INSERT INTO public.traced_sessions VALUES (3, 'default', 'bare_tools', 2, 1351, 1778457603161918, NULL, false);
INSERT INTO public.traced_sessions VALUES (1, 'default', 'traced', 2, 1872, 1778457603131784, NULL, false);
INSERT INTO public.traced_sessions VALUES (6, 'default', 'bare_continued', 2, 1055, 1778457603199764, NULL, false);
INSERT INTO public.traced_sessions VALUES (9, 'default', 'rootless', 2, 1547, 1778457604504902, 1778457904504902, true);
INSERT INTO public.traced_sessions VALUES (5, 'default', 'two_turns', 4, 3836, 1778457604444356, NULL, false);
INSERT INTO public.traced_sessions VALUES (10, 'other', 'bare', 2, 1025, 1778457605732991, NULL, false);
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000002', 2, 1778457603148935, '["00000000000000c8","00000000000000c9","00000000000000cb"]');
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000004', 4, 1778457603173754, '["0000000000000190","0000000000000191"]');
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000003', 3, 1778457603161918, '["000000000000012c","000000000000012d","000000000000012e","000000000000012f"]');
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000001', 1, 1778457603131784, '["0000000000000064","0000000000000065","0000000000000066","0000000000000067"]');
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000005', 5, 1778457603188022, '["00000000000001f4","00000000000001f5","00000000000001f6","00000000000001f7"]');
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000009', 6, 1778457603199764, '["0000000000000384","0000000000000385","0000000000000387"]');
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000007', 9, 1778457604504902, '[]');
INSERT INTO public.traces VALUES ('default', '00000000000000000000000000000006', 5, 1778457604444356, '["0000000000000258","0000000000000259","000000000000025a","000000000000025b"]');
INSERT INTO public.traces VALUES ('other', '00000000000000000000000000000002', 10, 1778457605732991, '["00000000000000c8","00000000000000c9","00000000000000cb"]');
SELECT pg_catalog.setval('public.alert_changes_id_seq', 1, true);
SELECT pg_catalog.setval('public.alerts_id_seq', 1, true);
SELECT pg_catalog.setval('public.api_keys_id_seq', 3, true);
SELECT pg_catalog.setval('public.backfills_id_seq', 1, false);
SELECT pg_catalog.setval('public.catalogs_id_seq', 1, false);
SELECT pg_catalog.setval('public.dashboards_id_seq', 1, true);
SELECT pg_catalog.setval('public.destinations_id_seq', 2, true);
SELECT pg_catalog.setval('public.eval_versions_id_seq', 6, true);
SELECT pg_catalog.setval('public.evaluations_id_seq', 20, true);
SELECT pg_catalog.setval('public.event_batches_id_seq', 20, true);
SELECT pg_catalog.setval('public.expired_batches_id_seq', 1, false);
SELECT pg_catalog.setval('public.jobs_id_seq', 20, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 1, true);
SELECT pg_catalog.setval('public.pgqueuer_id_seq', 20, true);
SELECT pg_catalog.setval('public.pgqueuer_log_id_seq', 60, true);
SELECT pg_catalog.setval('public.pgqueuer_schedules_id_seq', 1, false);
SELECT pg_catalog.setval('public.pgqueuer_statistics_id_seq', 1, false);
SELECT pg_catalog.setval('public.revisions_id_seq', 19, true);
SELECT pg_catalog.setval('public.runs_id_seq', 71, true);
SELECT pg_catalog.setval('public.sessions_id_seq', 20, true);
SELECT pg_catalog.setval('public.span_chunks_id_seq', 10, true);
SELECT pg_catalog.setval('public.staged_pieces_id_seq', 1, false);
SELECT pg_catalog.setval('public.stale_hours_id_seq', 29, true);
SELECT pg_catalog.setval('public.traced_sessions_id_seq', 10, true);
SELECT pg_catalog.setval('public.uploads_id_seq', 1, false);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.alert_changes
    ADD CONSTRAINT alert_changes_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_organisation_name_uq UNIQUE (organisation, name);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_key_id_uq UNIQUE (key_id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_secret_hash_uq UNIQUE (secret_hash);
ALTER TABLE ONLY public.attributes
    ADD CONSTRAINT attributes_pk PRIMARY KEY (session_row, revision_row, name);
ALTER TABLE ONLY public.backfills
    ADD CONSTRAINT backfills_backfill_id_uq UNIQUE (backfill_id);
ALTER TABLE ONLY public.backfills
    ADD CONSTRAINT backfills_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.backlogs
    ADD CONSTRAINT backlogs_pk PRIMARY KEY (organisation, lane);
ALTER TABLE ONLY public.catalogs
    ADD CONSTRAINT catalogs_organisation_revision_uq UNIQUE (organisation, revision);
ALTER TABLE ONLY public.catalogs
    ADD CONSTRAINT catalogs_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.current_runs
    ADD CONSTRAINT current_runs_pk PRIMARY KEY (session_row, eval_key, origin);
ALTER TABLE ONLY public.current_scores
    ADD CONSTRAINT current_scores_pk PRIMARY KEY (session_row, key, origin);
ALTER TABLE ONLY public.dashboards
    ADD CONSTRAINT dashboards_dashboard_id_uq UNIQUE (dashboard_id);
ALTER TABLE ONLY public.dashboards
    ADD CONSTRAINT dashboards_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.destinations
    ADD CONSTRAINT destinations_organisation_name_uq UNIQUE (organisation, name);
ALTER TABLE ONLY public.destinations
    ADD CONSTRAINT destinations_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_pk PRIMARY KEY (revision_row);
ALTER TABLE ONLY public.eval_versions
    ADD CONSTRAINT eval_versions_organisation_key_version_uq UNIQUE (organisation, key, version);
ALTER TABLE ONLY public.eval_versions
    ADD CONSTRAINT eval_versions_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.evaluations
    ADD CONSTRAINT evaluations_evaluation_id_uq UNIQUE (evaluation_id);
ALTER TABLE ONLY public.evaluations
    ADD CONSTRAINT evaluations_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.expired_batches
    ADD CONSTRAINT expired_batches_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_evaluation_row_source_uq UNIQUE (evaluation_row, source);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.organisations
    ADD CONSTRAINT organisations_pk PRIMARY KEY (name);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.pgqueuer_log
    ADD CONSTRAINT pgqueuer_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pgqueuer
    ADD CONSTRAINT pgqueuer_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pgqueuer_schedules
    ADD CONSTRAINT pgqueuer_schedules_expression_entrypoint_key UNIQUE (expression, entrypoint);
ALTER TABLE ONLY public.pgqueuer_schedules
    ADD CONSTRAINT pgqueuer_schedules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pgqueuer_statistics
    ADD CONSTRAINT pgqueuer_statistics_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_session_row_revision_uq UNIQUE (session_row, revision);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_evaluation_row_origin_eval_key_eval_version_uq UNIQUE (evaluation_row, origin, eval_key, eval_version);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT scores_pk PRIMARY KEY (evaluation_row, key, origin);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_organisation_session_id_uq UNIQUE (organisation, session_id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pk PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.span_chunks
    ADD CONSTRAINT span_chunks_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.staged_pieces
    ADD CONSTRAINT staged_pieces_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.stale_hours
    ADD CONSTRAINT stale_hours_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.tombstones
    ADD CONSTRAINT tombstones_pk PRIMARY KEY (organisation, id_hash);
ALTER TABLE ONLY public.traced_sessions
    ADD CONSTRAINT traced_sessions_organisation_session_id_uq UNIQUE (organisation, session_id);
ALTER TABLE ONLY public.traced_sessions
    ADD CONSTRAINT traced_sessions_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.traces
    ADD CONSTRAINT traces_pk PRIMARY KEY (organisation, trace_id);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pk PRIMARY KEY (id);
CREATE INDEX alert_changes_by_alert ON public.alert_changes USING btree (alert_row, id);
CREATE INDEX alerts_by_next_check ON public.alerts USING btree (next_check_at);
CREATE INDEX attributes_by_value ON public.attributes USING btree (name, value);
CREATE INDEX backfills_running ON public.backfills USING btree (organisation) WHERE (finished_at IS NULL);
CREATE INDEX dashboards_by_organisation ON public.dashboards USING btree (organisation);
CREATE INDEX documents_by_arrival ON public.documents USING btree (arrived_at);
CREATE UNIQUE INDEX eval_versions_enabled ON public.eval_versions USING btree (organisation, key) WHERE enabled;
CREATE INDEX evaluations_by_completion ON public.evaluations USING btree (organisation, completed_at, id);
CREATE INDEX evaluations_by_end ON public.evaluations USING btree (organisation, ended_at);
CREATE INDEX evaluations_by_environment ON public.evaluations USING btree (organisation, environment, completed_at, id);
CREATE INDEX evaluations_by_revision ON public.evaluations USING btree (revision_row);
CREATE INDEX evaluations_by_session ON public.evaluations USING btree (session_row, id);
CREATE INDEX event_batches_by_arrival ON public.event_batches USING btree (arrived_at);
CREATE INDEX event_batches_by_organisation ON public.event_batches USING btree (organisation, id);
CREATE INDEX event_batches_by_session ON public.event_batches USING btree (session_row, id);
CREATE INDEX event_batches_by_time ON public.event_batches USING btree (session_row, last_ts);
CREATE INDEX expired_batches_by_session ON public.expired_batches USING btree (session_row, last_ts);
CREATE INDEX hourly_runs_by_agent ON public.hourly_runs USING btree (organisation, by_release, agent_id, start);
CREATE INDEX hourly_runs_by_key ON public.hourly_runs USING btree (organisation, by_release, agent_id, eval_key, origin, start);
CREATE INDEX hourly_runs_by_start ON public.hourly_runs USING btree (start, organisation);
CREATE INDEX hourly_scores_by_agent ON public.hourly_scores USING btree (organisation, by_release, agent_id, start);
CREATE INDEX hourly_scores_by_key ON public.hourly_scores USING btree (organisation, by_release, agent_id, key, origin, start);
CREATE INDEX hourly_scores_by_start ON public.hourly_scores USING btree (start, organisation);
CREATE INDEX hourly_sessions_by_agent ON public.hourly_sessions USING btree (organisation, by_release, agent_id, start);
CREATE INDEX hourly_sessions_by_start ON public.hourly_sessions USING btree (start, organisation);
CREATE INDEX jobs_by_backfill ON public.jobs USING btree (backfill_row) WHERE (finished_at IS NULL);
CREATE INDEX jobs_by_session ON public.jobs USING btree (session_row) WHERE (finished_at IS NULL);
CREATE INDEX jobs_of_session ON public.jobs USING btree (session_row);
CREATE INDEX jobs_outside ON public.jobs USING btree (next_attempt_at) WHERE ((source <> 'hosted'::text) AND (finished_at IS NULL));
CREATE INDEX jobs_waiting ON public.jobs USING btree (organisation, source, lane, id) WHERE (finished_at IS NULL);
CREATE INDEX outbox_by_destination ON public.outbox USING btree (destination_row, state, urgent, id);
CREATE INDEX outbox_by_session ON public.outbox USING btree (session_row);
CREATE INDEX outbox_by_subject ON public.outbox USING btree (destination_row, subject, id) WHERE (state = 'waiting'::text);
CREATE INDEX outbox_due ON public.outbox USING btree (destination_row, next_attempt_at) WHERE (state = 'waiting'::text);
CREATE INDEX pgqueuer_ep_ea_idx ON public.pgqueuer USING btree (entrypoint, execute_after) WHERE (status = 'queued'::public.pgqueuer_status);
CREATE INDEX pgqueuer_ep_prio_id_idx ON public.pgqueuer USING btree (entrypoint, priority DESC, id) WHERE (status = 'queued'::public.pgqueuer_status);
CREATE INDEX pgqueuer_log_created ON public.pgqueuer_log USING btree (created);
CREATE INDEX pgqueuer_log_job_id_status ON public.pgqueuer_log USING btree (job_id, created DESC);
CREATE INDEX pgqueuer_log_not_aggregated ON public.pgqueuer_log USING btree ((1)) WHERE (NOT aggregated);
CREATE INDEX pgqueuer_log_status ON public.pgqueuer_log USING btree (status);
CREATE INDEX pgqueuer_picked_heartbeat_idx ON public.pgqueuer USING btree (heartbeat) WHERE (status = 'picked'::public.pgqueuer_status);
CREATE UNIQUE INDEX pgqueuer_picked_slot_idx ON public.pgqueuer USING btree (entrypoint, slot) WHERE ((status = 'picked'::public.pgqueuer_status) AND (slot IS NOT NULL));
CREATE INDEX pgqueuer_priority_id_id1_idx ON public.pgqueuer USING btree (priority, id DESC) INCLUDE (id) WHERE (status = 'queued'::public.pgqueuer_status);
CREATE INDEX pgqueuer_queue_manager_id_idx ON public.pgqueuer USING btree (queue_manager_id) WHERE (queue_manager_id IS NOT NULL);
CREATE UNIQUE INDEX pgqueuer_statistics_unique_count ON public.pgqueuer_statistics USING btree (priority, date_trunc('sec'::text, timezone('UTC'::text, created)), status, entrypoint);
CREATE UNIQUE INDEX pgqueuer_unique_dedupe_key ON public.pgqueuer USING btree (dedupe_key) WHERE ((status = ANY (ARRAY['queued'::public.pgqueuer_status, 'picked'::public.pgqueuer_status])) AND (dedupe_key IS NOT NULL));
CREATE INDEX pgqueuer_updated_id_id1_idx ON public.pgqueuer USING btree (updated, id DESC) INCLUDE (id) WHERE (status = 'picked'::public.pgqueuer_status);
CREATE INDEX revisions_unindexed ON public.revisions USING btree (organisation) WHERE (NOT indexed);
CREATE INDEX runs_by_eval ON public.runs USING btree (organisation, eval_key, id);
CREATE INDEX runs_by_organisation ON public.runs USING btree (organisation, id);
CREATE INDEX sessions_by_arrival ON public.sessions USING btree (organisation, arrived_at, id);
CREATE INDEX sessions_by_completion ON public.sessions USING btree (organisation, completed_at, evaluation_row);
CREATE INDEX sessions_by_end ON public.sessions USING btree (organisation, ended_at, id);
CREATE INDEX sessions_due ON public.sessions USING btree (organisation, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX sessions_open ON public.sessions USING btree (arrived_at) WHERE (last_batch > ended_batch);
CREATE INDEX sessions_resumed ON public.sessions USING btree (arrived_at) WHERE ((last_batch > ended_batch) AND (revision_row IS NOT NULL));
CREATE INDEX sign_ins_by_key ON public.sign_ins USING btree (key_id, expires_at);
CREATE INDEX span_chunks_by_session ON public.span_chunks USING btree (traced_row, id);
CREATE INDEX staged_pieces_by_upload ON public.staged_pieces USING btree (upload_row, id);
CREATE INDEX stale_hours_by_start ON public.stale_hours USING btree (start, organisation);
CREATE INDEX traced_sessions_by_arrival ON public.traced_sessions USING btree (arrived_at) WHERE (size > 0);
CREATE INDEX traced_sessions_due ON public.traced_sessions USING btree (organisation, due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX traces_by_session ON public.traces USING btree (traced_row);
CREATE TRIGGER eval_versions_immutable BEFORE DELETE OR UPDATE OF id, organisation, key, version, result, code, condition, timeout_seconds, checksum, portable, deployed_at OR TRUNCATE ON public.eval_versions FOR EACH STATEMENT EXECUTE FUNCTION public.eval_versions_refuse();
CREATE TRIGGER eval_versions_language BEFORE UPDATE OF language ON public.eval_versions FOR EACH STATEMENT EXECUTE FUNCTION public.eval_versions_refuse();
CREATE TRIGGER sessions_added AFTER INSERT ON public.sessions FOR EACH ROW WHEN ((new.completed_at IS NOT NULL)) EXECUTE FUNCTION public.sessions_added();
CREATE TRIGGER sessions_changed AFTER UPDATE OF ended_at, agent_id, environment, revision_row, completed_at, outcome ON public.sessions FOR EACH ROW WHEN (((old.completed_at IS NOT NULL) OR (new.completed_at IS NOT NULL))) EXECUTE FUNCTION public.sessions_changed();
CREATE TRIGGER sessions_deleted AFTER DELETE ON public.sessions FOR EACH ROW WHEN ((old.completed_at IS NOT NULL)) EXECUTE FUNCTION public.sessions_deleted();
CREATE TRIGGER tg_pgqueuer_changed AFTER INSERT OR DELETE OR UPDATE OR TRUNCATE ON public.pgqueuer FOR EACH STATEMENT EXECUTE FUNCTION public.fn_pgqueuer_changed();
ALTER TABLE ONLY public.alert_changes
    ADD CONSTRAINT alert_changes_alert_row_fk FOREIGN KEY (alert_row) REFERENCES public.alerts(id);
ALTER TABLE ONLY public.alert_changes
    ADD CONSTRAINT alert_changes_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.attributes
    ADD CONSTRAINT attributes_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.backfills
    ADD CONSTRAINT backfills_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.backlogs
    ADD CONSTRAINT backlogs_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.catalogs
    ADD CONSTRAINT catalogs_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.current_runs
    ADD CONSTRAINT current_runs_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.current_scores
    ADD CONSTRAINT current_scores_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.dashboards
    ADD CONSTRAINT dashboards_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.destinations
    ADD CONSTRAINT destinations_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.documents
    ADD CONSTRAINT documents_revision_row_fk FOREIGN KEY (revision_row) REFERENCES public.revisions(id);
ALTER TABLE ONLY public.eval_versions
    ADD CONSTRAINT eval_versions_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.evaluations
    ADD CONSTRAINT evaluations_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.evaluations
    ADD CONSTRAINT evaluations_revision_row_fk FOREIGN KEY (revision_row) REFERENCES public.revisions(id);
ALTER TABLE ONLY public.evaluations
    ADD CONSTRAINT evaluations_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_revision_row_fk FOREIGN KEY (revision_row) REFERENCES public.revisions(id);
ALTER TABLE ONLY public.event_batches
    ADD CONSTRAINT event_batches_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.expired_batches
    ADD CONSTRAINT expired_batches_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_backfill_row_fk FOREIGN KEY (backfill_row) REFERENCES public.backfills(id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_evaluation_row_fk FOREIGN KEY (evaluation_row) REFERENCES public.evaluations(id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_session_row_fk FOREIGN KEY (session_row) REFERENCES public.sessions(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_evaluation_row_fk FOREIGN KEY (evaluation_row) REFERENCES public.evaluations(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.scores
    ADD CONSTRAINT scores_evaluation_row_fk FOREIGN KEY (evaluation_row) REFERENCES public.evaluations(id);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.span_chunks
    ADD CONSTRAINT span_chunks_traced_row_fk FOREIGN KEY (traced_row) REFERENCES public.traced_sessions(id);
ALTER TABLE ONLY public.staged_pieces
    ADD CONSTRAINT staged_pieces_upload_row_fk FOREIGN KEY (upload_row) REFERENCES public.uploads(id);
ALTER TABLE ONLY public.traced_sessions
    ADD CONSTRAINT traced_sessions_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
ALTER TABLE ONLY public.traces
    ADD CONSTRAINT traces_traced_row_fk FOREIGN KEY (traced_row) REFERENCES public.traced_sessions(id);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_organisation_fk FOREIGN KEY (organisation) REFERENCES public.organisations(name);
