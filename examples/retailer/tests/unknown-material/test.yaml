# The 997 accepts both orders, since both can be read. The one whose material has no row is a dead letter.
route: orders-CEDAR
input:
  - file: orders.edi
