"""Stored skips say whether they are unseen or out of scope, and sessions which samples they miss.

No condition is run here, since users' code runs only in a jail. Its text is read instead: a skip is
out of scope if plain comparisons of the agent and the environment rule the session out, or if the
condition gave the skip and reads nothing else. Any other stays an ordinary skip.
"""

import ast
import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"

type Identity = dict[str, str]

HOUR = 3_600_000_000
IDENTITY = "agent_id", "environment"
ROWS_AT_ONCE = 5000

CONDITIONS = """SELECT organisation, key, version, language, condition FROM eval_versions
    WHERE condition IS NOT NULL"""
SKIPS = """SELECT runs.id, runs.reason_code, evaluations.agent_id, evaluations.environment
    FROM runs JOIN evaluations ON evaluations.id = runs.evaluation_row
    WHERE runs.organisation = :organisation AND eval_key = :key AND eval_version = :version
        AND origin = 'managed' AND status = 'skipped' AND skipped_as = '' AND runs.id > :last
    ORDER BY runs.id LIMIT :most"""
SAMPLED = """SELECT id FROM sessions WHERE id > :last AND completed_at IS NOT NULL AND EXISTS (
        SELECT 1 FROM evaluations
        WHERE evaluations.revision_row = sessions.revision_row
            AND evaluations.unsampled IS NOT NULL)
    ORDER BY id LIMIT :most"""
LEFT_OUT = """SELECT sessions.id, evaluations.unsampled FROM sessions
    JOIN evaluations ON evaluations.revision_row = sessions.revision_row
    WHERE sessions.id IN :rows AND evaluations.unsampled IS NOT NULL"""
RAN = """SELECT session_row, eval_key FROM current_runs
    WHERE session_row IN :rows AND origin = 'managed'"""


def upgrade() -> None:
    conn = op.get_bind()
    for table in "runs", "current_runs", "hourly_runs":
        op.add_column(table, sa.Column("skipped_as", sa.Text(), nullable=False, server_default=""))
    for table in "sessions", "hourly_sessions":
        op.add_column(table, sa.Column("unsampled", sa.Text()))
    op.execute("""UPDATE runs SET skipped_as = 'unseen'
        WHERE status = 'skipped' AND substr(reason_code, 1, 12) = 'not_recorded'""")
    for version in conn.execute(sa.text(CONDITIONS)).all():
        _mark_out_of_scope(conn, version)
    op.execute("""UPDATE current_runs
        SET skipped_as = COALESCE((SELECT skipped_as FROM runs WHERE id = run_row), '')
        WHERE status = 'skipped'""")
    _note_samples(conn)
    # A stale hour is read from the sessions themselves, until its roll-up is made again.
    op.execute(f"""INSERT INTO stale_hours (organisation, start)
        SELECT DISTINCT organisation, ended_at / {HOUR} * {HOUR} FROM sessions
        WHERE completed_at IS NOT NULL AND (unsampled IS NOT NULL OR EXISTS (
            SELECT 1 FROM current_runs WHERE session_row = sessions.id AND skipped_as != ''))""")


def _of_rows(statement: str) -> sa.TextClause:
    return sa.text(statement).bindparams(sa.bindparam("rows", expanding=True))


def _note_samples(conn: sa.Connection) -> None:
    last = 0
    while rows := conn.scalars(sa.text(SAMPLED), {"last": last, "most": ROWS_AT_ONCE}).all():
        last, left_out = rows[-1], defaultdict[int, set[str]](set)
        for row, keys in conn.execute(_of_rows(LEFT_OUT), {"rows": rows}):
            left_out[row].update(json.loads(keys))
        for row, key in conn.execute(_of_rows(RAN), {"rows": rows}):
            left_out[row].discard(key)
        changes = [
            {"row": row, "keys": json.dumps(sorted(keys), separators=(",", ":"))}
            for row, keys in left_out.items()
            if keys
        ]
        if changes:
            conn.execute(sa.text("UPDATE sessions SET unsampled = :keys WHERE id = :row"), changes)


def _mark_out_of_scope(conn: sa.Connection, version: Any) -> None:
    try:
        condition = ast.parse(version.condition.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return
    nodes = list(ast.walk(condition))
    uses = sum(isinstance(node, ast.Name) and node.id == "session" for node in nodes)
    if not (of_identity := sum(_part_of_identity(node) is not None for node in nodes)):
        return
    rules_out: dict[tuple[str, str], bool] = {}

    def is_out_of_scope(run: Any) -> bool:
        if (pair := (run.agent_id, run.environment)) not in rules_out:
            rules_out[pair] = truth(condition, dict(zip(IDENTITY, pair, strict=True))) is False
        # A function may skip by itself, while an expression skips only by its condition.
        by_condition = version.language == "expression" or run.reason_code == "condition_false"
        return rules_out[pair] or (by_condition and uses == of_identity)

    mark = _of_rows("UPDATE runs SET skipped_as = 'out_of_scope' WHERE id IN :rows")
    wanted = {name: getattr(version, name) for name in ("organisation", "key", "version")}
    wanted |= {"last": 0, "most": ROWS_AT_ONCE}
    while skips := conn.execute(sa.text(SKIPS), wanted).all():
        wanted["last"] = skips[-1].id
        if rows := [run.id for run in skips if is_out_of_scope(run)]:
            conn.execute(mark, {"rows": rows})


def truth(node: ast.expr, identity: Identity) -> bool | None:
    """Tell how a condition comes out for this identity, or return None if more decides that."""
    match node:
        case ast.BoolOp(operator, parts):
            deciding = isinstance(operator, ast.Or)
            each = {truth(part, identity) for part in parts}
            return deciding if deciding in each else None if None in each else not deciding
        case ast.UnaryOp(ast.Not(), operand):
            inner = truth(operand, identity)
            return None if inner is None else not inner
        case ast.IfExp(test, body, otherwise):
            taken = truth(test, identity)
            branches = [body, otherwise] if taken is None else [body if taken else otherwise]
            each = {truth(branch, identity) for branch in branches}
            return each.pop() if len(each) == 1 else None
        case ast.Call(ast.Name("ConditionResult" | "bool"), [first, *_]) | ast.Call(
            ast.Name("ConditionResult"), [], [ast.keyword("applicable", first), *_]
        ):
            return truth(first, identity)
        case ast.Constant(value):
            return bool(value)
        case ast.Compare(left, [comparison], [right]):
            return _compared(_text(left, identity), comparison, right, identity)
        case ast.Call(ast.Attribute(owner, "startswith" | "endswith" as method), [argument], []):
            whole, part = _text(owner, identity), _text(argument, identity)
            return None if whole is None or part is None else bool(getattr(whole, method)(part))
    return None


def _compared(left: str | None, how: ast.cmpop, node: ast.expr, identity: Identity) -> bool | None:
    right: str | list[str | None] | None = _text(node, identity)
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        members = [_text(each, identity) for each in node.elts]
        right = None if None in members else members
    if left is None or right is None:
        return None
    if isinstance(how, ast.Eq | ast.NotEq):
        return (left == right) == isinstance(how, ast.Eq)
    if isinstance(how, ast.In | ast.NotIn):
        return (left in right) == isinstance(how, ast.In)
    return None


def _text(node: ast.expr, identity: Identity) -> str | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return identity.get(_part_of_identity(node) or "")


def _part_of_identity(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(ast.Name("session"), name) if name in IDENTITY:
            return name
    return None
