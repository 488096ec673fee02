# A file whose sum is wrong delivers nothing, and nor does one that is not encrypted.
input:
  - file: ../../samples/pay-20260105.csv.zip.pgp
  - file: ../../samples/pay-20260106.csv.zip.pgp
  - name: plain.csv.pgp
    text: |
      H;NORTHBANK;20260107
      P;0000420;Anyone;9.000,00
      T;1;9.000,00
