# The four lines of one order reach the warehouse, two suppliers and billing.
input:
  - file: ../../samples/order.json
