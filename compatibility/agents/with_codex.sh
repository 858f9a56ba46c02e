# Codex, started once for each turn. It chooses the session's id, which goes into session_id.txt.
set -eu
exporter() {
  echo "{ otlp-http = { endpoint = '$OTEL_EXPORTER_OTLP_ENDPOINT/v1/$1', protocol = 'binary'," \
    "headers = { authorization = 'Bearer $EVALFLEET_KEY' } } }"
}
mkdir -p ~/.codex
cat >~/.codex/config.toml <<END
model = "gpt-5.5"
model_provider = "stand_in"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.stand_in]
name = "stand-in"
base_url = "$OPENAI_BASE_URL"
env_key = "OPENAI_API_KEY"

[otel]
exporter = $(exporter logs)
trace_exporter = ${trace_exporter:-$(exporter traces)}
${log_user_prompt:+log_user_prompt = $log_user_prompt}
${log_agent_responses:+log_agent_responses = $log_agent_responses}
END

codex exec --skip-git-repo-check --json "$FIRST_QUESTION" >first.jsonl
sed -n 's/.*"thread.started","thread_id":"\([^"]*\)".*/\1/p' first.jsonl >session_id.txt
codex exec --skip-git-repo-check resume "$(cat session_id.txt)" "$SECOND_QUESTION"
