# yaml-language-server: $schema=../../millrace.schema.json

# Each order is split into its lines, and each line goes to the receivers that need it.
routes:
  orders:
    from:
      - folder: { path: inbox }
      - http: {}
    read: { format: json }
    # % is the order around the line.
    split: 'lines.{ "order": %.number, "shipTo": %.shipTo, "line": $ }'
    index: { order: order }
    to:
      warehouse:
        when: line.fulfilment = "stock"
        map: { order: order, article: line.article, quantity: line.quantity, city: shipTo.city }
        batch: { count: 500, window: 5s }
        write: { format: csv }
        folder: { path: outbox/warehouse }
      suppliers:
        when: line.fulfilment = "direct"
        key: line.supplier # a file for each supplier, which sees no other's lines
        map: { order: order, article: line.article, quantity: line.quantity, shipTo: shipTo }
        batch: { window: 5s }
        write: { format: xml, root: PurchaseLines, element: Line }
        folder: { path: outbox/suppliers, name: '{key}-{seq}.{ext}' }
      billing: # no `when`, so it gets every line
        map: { order: order, article: line.article, quantity: line.quantity, price: line.price }
        batch: { window: 5s }
        folder: { path: outbox/billing }
