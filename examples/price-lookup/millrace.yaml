# yaml-language-server: $schema=../../millrace.schema.json

# Callers wait for a price. The ERP takes one call every two seconds, so those who wait share the next one.
routes:
  prices:
    from:
      - http: {}
    reply:
      destination: erp
      timeout: 30s
      maxWaiting: 500
      map: { article: material, price: net, currency: currency }
    to:
      erp:
        map: { material: article }
        batch: { count: 500 }
        write: { format: json }
        rate: 1/2s
        http:
          url: ${ERP_URL:-http://127.0.0.1:7402/prices}
          results: { each: prices, ok: found, error: message } # one element for each item, in order
