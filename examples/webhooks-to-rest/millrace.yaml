# yaml-language-server: $schema=../../millrace.schema.json

# A shop fires a webhook for each event. The CRM takes two calls a second, of up to 100 records each.
routes:
  webhooks:
    from:
      - http: {}
    dedupe: { key: id, for: 24h } # shops send a webhook again when in doubt
    to:
      crm:
        map: { event: id, email: customer.email, total: total }
        batch: { count: 100, window: 1s }
        write: { format: json, wrap: records }
        rate: 2/s
        http:
          url: ${CRM_URL:-http://127.0.0.1:7401/records}
          results: { each: results, ok: saved, error: reason } # a record that is not saved fails alone
