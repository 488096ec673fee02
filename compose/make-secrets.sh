# Makes each secret at the first start. Later starts keep them.
set -eu
# Each service runs as another user. Only the containers that mount a volume can see into it.
umask 022
mkdir -p /secrets/grafana
cd /secrets
for name in STORE_PASSWORD SERVER_TOKEN INTAKE_TOKEN grafana/PASSWORD; do
  if [ ! -s "$name" ]; then
    node -e "process.stdout.write(crypto.randomBytes(24).toString('hex'))" > "$name.part"
    mv "$name.part" "$name"
  fi
done
