# yaml-language-server: $schema=../../millrace.schema.json

# A bank's payment file comes zipped, signed and encrypted. It reaches the ledger whole, or not at all.
routes:
  payments:
    from:
      - folder: { path: inbox, match: '*.pgp' }
    read:
      format: csv
      pgp:
        key: sample-keys/us-private.asc
        passphrase: '${PGP_PASSPHRASE:-sample}'
        signedBy: sample-keys/bank.asc
      members: '*.csv' # the ending .zip.pgp says that there is an archive within
      header: { equals: H, columns: [kind, bank, day] }
      columns: [kind, reference, payer, amount]
      trailer: { equals: T, columns: [kind, count, sum] }
      types:
        $header.day: { type: date, format: yyyyMMdd }
        amount: { type: decimal, decimal: ',', group: '.' }
        $trailer.sum: { type: decimal, decimal: ',', group: '.' }
      totals: { amount: amount }
      verify:
        - $number($trailer.count) = $count
        - $trailer.sum = $totals.amount
    to:
      ledger:
        map: { bank: $header.bank, day: $header.day, reference: reference, payer: payer, amount: amount }
        batch: { message: true } # one output file for each input file
        folder: { path: outbox }
