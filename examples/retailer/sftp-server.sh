#!/bin/sh
# Stands in for your SFTP server: OpenSSH on 127.0.0.1, for you alone, with new keys and a folder for each partner.
# It writes the settings for Millrace to sftp/env. Usage: sh sftp-server.sh [PORT]
set -eu
cd "$(dirname "$0")"
port=${1:-2222}
home=$PWD/sftp
sshd=$(PATH=$PATH:/usr/sbin && command -v sshd) || { echo "Install OpenSSH's server, sshd." >&2 && exit 1; }

for id in $(tail -n +2 partners.csv | cut -d, -f1); do mkdir -p "$home/partners/$id/in" "$home/partners/$id/out"; done
for key in host client; do [ -f "$home/$key" ] || ssh-keygen -q -t ed25519 -N '' -f "$home/$key"; done
# As root, Debian's sshd needs the empty folder that its service would have made.
if [ "$(id -u)" = 0 ] && [ -d /run ]; then mkdir -p /run/sshd; fi

cat >"$home/env" <<END
export SFTP_HOST=127.0.0.1 SFTP_PORT=$port SFTP_USER="$(id -un)" SFTP_ROOT="$home/partners"
export SFTP_KEY_FILE="$home/client" SFTP_HOST_KEY=$(ssh-keygen -lf "$home/host.pub" | cut -d' ' -f2)
END
cat >"$home/sshd_config" <<END
ListenAddress 127.0.0.1:$port
HostKey "$home/host"
AuthorizedKeysFile "$home/client.pub"
AllowUsers $(id -un)
AuthenticationMethods publickey
PidFile none
StrictModes no
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp
END
exec "$sshd" -D -e -f "$home/sshd_config"
