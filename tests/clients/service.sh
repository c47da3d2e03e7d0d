# shellcheck shell=bash
# start_service CONFIGURATION runs $COPYCAST on loopback, on a scratch data directory and without vendor
# keys, until the script ends. It exports the address as COPYCAST_URL.
start_service() {
  unset DATABASE_URL RUST_LOG OPENAI_API_KEY GEMINI_API_KEY ANTHROPIC_API_KEY
  unset COPYCAST_CONFIG COPYCAST_SERVER COPYCAST_API_KEY
  COPYCAST_DATA_DIR=$(mktemp -d)
  export COPYCAST_DATA_DIR COPYCAST_URL="" no_proxy=127.0.0.1
  echo "$1" >"$COPYCAST_DATA_DIR/copycast.toml"
  local log=$COPYCAST_DATA_DIR/log
  touch "$log"
  "$COPYCAST" serve --listen 127.0.0.1:0 2>"$log" &
  service=$!
  trap stop_service EXIT
  until [[ $COPYCAST_URL ]]; do
    sleep 0.1
    kill -0 "$service" || return 1
    COPYCAST_URL=$(jq -rR 'fromjson? | select(.message == "listening") | .url' "$log")
  done
}

stop_service() {
  grep -v '"level":"INFO"' "$COPYCAST_DATA_DIR/log" | head -20 >&2 || true
  # shellcheck disable=SC2046 # One id to a word.
  kill $(jobs -p) 2>/dev/null || true
  wait
  # The keeper holds this lock until Postgres has stopped.
  flock --shared "$COPYCAST_DATA_DIR/keeper.lock" rm -r "$COPYCAST_DATA_DIR"
}
