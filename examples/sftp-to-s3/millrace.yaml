# yaml-language-server: $schema=../../millrace.schema.json

# Whatever partners upload to their folders on an SFTP server goes on to a bucket, unchanged and under its own name.
routes:
  partner-files:
    from:
      - sftp:
          name: valveworks # becomes {source} below
          path: ${SFTP_ROOT}/valveworks
          recursive: true
          settle: 0s # this partner uploads under a temporary name and renames, so its files appear whole
          host: ${SFTP_HOST}
          port: ${SFTP_PORT:-22}
          user: ${SFTP_USER}
          privateKey: ${SFTP_KEY_FILE}
          hostKey: ${SFTP_HOST_KEY}
      - sftp:
          name: boltsupply
          path: ${SFTP_ROOT}/boltsupply
          marker: .done # this one says when an upload is complete
          host: ${SFTP_HOST}
          port: ${SFTP_PORT:-22}
          user: ${SFTP_USER}
          privateKey: ${SFTP_KEY_FILE}
          hostKey: ${SFTP_HOST_KEY}
    read: { format: raw }
    to:
      lake:
        key: $message.source # each partner's files keep their order, and wait for no other partner's
        s3:
          bucket: ${S3_BUCKET}
          endpoint: ${S3_ENDPOINT} # leave this line out for AWS
          prefix: incoming
          name: '{source}/{path}'
          exists: suffix # a name that comes again replaces nothing
