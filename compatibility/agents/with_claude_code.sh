# Claude Code, started once for each turn.
set -eu
export CLAUDE_CODE_ENABLE_TELEMETRY=1 CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1
export OTEL_TRACES_EXPORTER="${OTEL_TRACES_EXPORTER:-otlp}"
export OTEL_LOGS_EXPORTER=otlp OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf

turn() {
  claude --print "$@" --model claude-sonnet-4-6 --allowedTools 'Bash(cat:*)' Agent
}
turn "$FIRST_QUESTION" --session-id "$SESSION_ID"
turn "$SECOND_QUESTION" --resume "$SESSION_ID"
