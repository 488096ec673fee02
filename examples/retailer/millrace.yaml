# yaml-language-server: $schema=../../millrace.schema.json

# VALVEWORKS sells to 40 retailers. Each has the folders <id>/in and <id>/out on its SFTP server, and a row in partners.csv.
x-server: &server
  host: ${SFTP_HOST}
  port: ${SFTP_PORT:-22}
  user: ${SFTP_USER}
  privateKey: ${SFTP_KEY_FILE}
  hostKey: ${SFTP_HOST_KEY}

tables:
  partners: { file: partners.csv, key: id }
  customers: { file: partners.csv, key: customer } # the same rows, by SAP's customer number
  materials: { file: materials.csv, key: [partner, theirs] }

routes:
  # 850s become ORDERS05 IDocs. The partner's 997s come through the same folder, and are matched to our invoices.
  orders-${each.id}:
    each: partners
    from:
      - sftp: { <<: *server, path: '${SFTP_ROOT}/${each.id}/in', every: 1s, settle: '${SFTP_SETTLE:-2s}' }
    read:
      format: x12
      loops: { N1: [N2, N3, N4], PO1: [PID, DTM] }
      acknowledge: { to: acks, kind: '997' }
    dedupe: { key: '[interchangeControl, groupControl, control]', for: 30d } # a resent interchange only gets its 997 again
    index: { order: segments.BEG03 }
    to:
      acks:
        sftp: { <<: *server, path: '${SFTP_ROOT}/${each.id}/out', name: '997-{seq}.edi' }
      sap:
        when: type = "850" and sender = "${each.id}" # anything else becomes a dead letter
        map:
          EDI_DC40: >-
            { "TABNAM": "EDI_DC40", "DIRECT": "2", "IDOCTYP": "ORDERS05", "MESTYP": "ORDERS", "SNDPOR": "MILLRACE",
              "SNDPRT": "KU", "SNDPRN": "${each.customer}", "RCVPOR": "SAPERP", "RCVPRT": "LS", "RCVPRN": "ERPCLNT100" }
          E1EDK01: '{ "CURCY": segments.CUR02 ?? "USD", "BELNR": segments.BEG03 }'
          E1EDKA1: >-
            [{ "PARVW": "AG", "PARTN": "${each.customer}", "NAME1": "${each.name}" },
             segments[N101 = "ST"].{ "PARVW": "WE", "LIFNR": N104, "NAME1": N102, "STRAS": segments.N301,
               "ORT01": segments.N401, "PSTLZ": segments.N403, "REGIO": segments.N402 }]
          E1EDK02: '{ "QUALF": "001", "BELNR": segments.BEG03, "DATUM": segments.BEG05 }'
          E1EDP01: >-
            segments[tag = "PO1"].{ "POSEX": PO101, "MENGE": PO102, "MENEE": PO103, "VPREI": PO104,
              "E1EDP19": [{ "QUALF": "001", "IDTNR": PO107, "KTEXT": segments[tag = "PID"][0].PID05 },
                          { "QUALF": "002", "IDTNR": $table("materials", "${each.id}", PO107).ours }] }
        batch: { message: true }
        write: { format: idoc-xml }
        folder: { path: outbox, name: 'ORDERS-${each.id}-{seq}.xml' }

  # INVOIC IDocs become 810s, in an interchange for each partner.
  invoices:
    from:
      - folder: { path: inbox, settle: 1s }
    read: { format: idoc-xml }
    index: { invoice: E1EDK01.BELNR, order: 'E1EDK02[QUALF = "001"].BELNR' }
    to:
      partners:
        key: $table("customers", EDI_DC40.RCVPRN).id
        map:
          type: '"810"'
          version: '"004010"'
          receiver: $table("customers", EDI_DC40.RCVPRN).id
          receiverQualifier: $table("customers", EDI_DC40.RCVPRN).qualifier
          segments: >-
            [{ "tag": "BIG", "BIG01": E1EDK03[IDDAT = "012"].DATUM, "BIG02": E1EDK01.BELNR, "BIG04": E1EDK02[QUALF = "001"].BELNR },
             { "tag": "CUR", "CUR01": "SE", "CUR02": E1EDK01.CURCY },
             E1EDP01.{ "tag": "IT1", "IT101": POSEX, "IT102": $number(MENGE), "IT103": MENEE, "IT104": $number(VPREI),
               "IT106": "BP", "IT107": E1EDP19[QUALF = "001"].IDTNR },
             { "tag": "TDS", "TDS01": $number(E1EDS01[SUMID = "011"].SUMME) * 100 },
             { "tag": "CTT", "CTT01": $count(E1EDP01) }]
        batch: { count: 500, window: 1s } # short, so that you see a file at once
        write:
          format: x12
          envelope: { sender: VALVEWORKS, senderQualifier: ZZ, acknowledgeWithin: 24h }
        sftp: { <<: *server, path: '${SFTP_ROOT}', name: '{key}/out/810-{seq}.edi' }
