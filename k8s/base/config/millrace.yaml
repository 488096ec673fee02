# yaml-language-server: $schema=../../../millrace.schema.json

# The IDoc example as Kubernetes and Compose run it. Put your own routes in its place.
# /data is the volume that all services share.
store:
  url: ${STORE_URL}
  username: ${STORE_USER:-default}
  password: ${STORE_PASSWORD}
  spill:
    folder: { path: /data/spill }
server:
  token: ${SERVER_TOKEN}
routes:
  idocs:
    from:
      - folder: { path: /data/inbox }
      - http: { token: '${INTAKE_TOKEN}' } # POST /in/idocs
    read: { format: idoc-xml }
    index: # what the console can search by
      idoc: EDI_DC40.DOCNUM
      delivery: E1EDL20.VBELN
    to:
      as400:
        key: EDI_DC40.MESTYP # a file for each message type
        batch:
          window: 3s # short, so that you see a file at once; in production, 10m collects ten minutes of IDocs
          totals: { weight: E1EDL20.BTGEW }
        write:
          format: fixed
          encoding: ibm037
          newline: none
          length: 80
          records:
            # A header record for each IDoc. A constant text has both kinds of quotes.
            - fields:
                - { value: '"H"', width: 1 }
                - { value: EDI_DC40.DOCNUM, width: 16 }
                - { value: E1EDL20.VBELN, width: 10 }
                - { value: 'E1EDL20.E1ADRM1[PARTNER_Q = "WE"].NAME1', width: 35 }
                - { value: E1EDL20.BTGEW, type: zoned, digits: 9, scale: 3 }
            # A detail record for each of its lines. $root is the IDoc.
            - each: E1EDL20.E1EDL24
              fields:
                - { value: '"D"', width: 1 }
                - { value: $root.E1EDL20.VBELN, width: 10 }
                - { value: POSNR, type: zoned, digits: 6 }
                - { value: MATNR, width: 18 }
                - { value: LFIMG, type: packed, digits: 9, scale: 3 }
                - { value: VRKME, width: 3 }
                - { value: CHARG ?? null, width: 10 } # optional: SAP leaves an empty field out
          trailer:
            - { value: '"T"', width: 1 }
            - { value: $batch.count, type: zoned, digits: 7 }
            - { value: $batch.totals.weight, type: zoned, digits: 11, scale: 3 }
        folder:
          path: /data/outbox
          name: '{key}-{time}-{seq}.dat'
