# Each sheet makes a file of its own. A price that is no number fails alone.
input:
  - file: ../../samples/price-list.csv
  - name: corrections.csv
    text: |
      Article;Description;Price;Stock;Valid from;Active
      000417;Valve DN50;on request;12;01.04.2027;TRUE
      000982;Gasket;0,40;900;01.04.2027;TRUE
