# Two packets within one window make a file for each message type. One IDoc is bad, and fails alone.
input:
  - file: ../../samples/deliveries.xml
  - { at: 2s, file: ../../samples/one-bad-idoc.xml }
