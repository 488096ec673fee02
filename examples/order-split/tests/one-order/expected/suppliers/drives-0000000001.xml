<?xml version="1.0" encoding="UTF-8"?>
<PurchaseLines>
<Line><order>SO-20417</order><article>MOTOR-4KW</article><quantity>2</quantity><shipTo><name>Example Pumps Ltd</name><city>Leeds</city></shipTo></Line>
</PurchaseLines>
