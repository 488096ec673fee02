<?xml version="1.0" encoding="UTF-8"?>
<PurchaseLines>
<Line><order>SO-20417</order><article>HOSE-25M</article><quantity>5</quantity><shipTo><name>Example Pumps Ltd</name><city>Leeds</city></shipTo></Line>
</PurchaseLines>
