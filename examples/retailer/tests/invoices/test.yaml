# One packet of IDocs becomes an interchange for each partner.
route: invoices
input:
  - file: ../../samples/invoices.xml
