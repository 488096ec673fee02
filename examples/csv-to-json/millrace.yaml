# yaml-language-server: $schema=../../millrace.schema.json

# A price list, as a German spreadsheet saves it, becomes one file of typed JSON.
routes:
  prices:
    from:
      - folder: { path: inbox, match: '*.csv' }
    read:
      format: csv
      columns: [Article, Description, Price, Stock, Valid from, Active]
      types: # Article is not listed, so it stays text and keeps its leading zeros
        Price: { type: decimal, decimal: ',', group: '.' }
        Stock: { type: integer, group: '.' }
        Valid from: { type: date, format: dd.MM.yyyy }
        Active: { type: boolean }
    to:
      shop:
        map:
          article: Article
          description: Description
          price: Price
          stock: Stock
          validFrom: '`Valid from`' # a name with a space needs backticks
          active: Active
        batch: { message: true } # one output file for each input file
        write: { format: json, wrap: prices }
        folder: { path: outbox }
