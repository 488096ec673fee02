# yaml-language-server: $schema=../../millrace.schema.json

# X12 purchase orders arrive in many small interchanges, and leave in one interchange for each receiver.
routes:
  purchase-orders:
    from:
      - folder: { path: inbox }
    read: { format: x12 }
    to:
      partners:
        when: type = "850" # any other transaction set becomes a dead letter
        key: receiver
        batch: { count: 500, window: 5s }
        write:
          format: x12
          envelope: { sender: EXAMPLEHUB, senderQualifier: ZZ } # the receiver stays each order's own
        folder: { path: outbox, name: '{key}-{seq}.edi' }
