# The interchange comes twice. It gets two 997s, and SAP gets its orders once.
route: orders-ALDER
input:
  - file: ../../samples/orders/ALDER/in/orders-101.edi
  - { at: 2h, file: ../../samples/orders/ALDER/in/orders-101.edi }
