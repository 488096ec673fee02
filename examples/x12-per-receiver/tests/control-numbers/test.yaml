# Both plants share an interchange for each receiver. An hour later, the control numbers go on from there.
input:
  - file: ../../samples/plant-north.edi
  - { at: 1s, file: ../../samples/plant-south.edi }
  - { at: 1h, file: ../../samples/plant-south.edi }
