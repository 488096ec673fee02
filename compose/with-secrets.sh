# Runs a command with the generated secrets in its environment. One that is set already, as by .env, is kept.
set -eu
: "${STORE_PASSWORD:=$(cat /secrets/STORE_PASSWORD)}"
: "${SERVER_TOKEN:=$(cat /secrets/SERVER_TOKEN)}"
: "${INTAKE_TOKEN:=$(cat /secrets/INTAKE_TOKEN)}"
export STORE_PASSWORD SERVER_TOKEN INTAKE_TOKEN REDISCLI_AUTH="$STORE_PASSWORD"
if [ "$1" = valkey-server ]; then set -- "$@" --requirepass "$STORE_PASSWORD"; fi
exec "$@"
