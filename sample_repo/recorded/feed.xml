<?xml version="1.0" encoding="utf-8"?>
<!-- Made-up data. It stands for the live feed, which a real gate would fetch. -->
<rss version="2.0">
  <channel>
    <title>The Allotment Almanac</title>
    <item><title>The first frost</title><link>/posts/first-frost.html</link></item>
    <item><title>Planting garlic</title><link>/posts/planting-garlic.html</link></item>
    <item><title>Gardening by the moon</title><link>/posts/moon-gardening.html</link></item>
    <item><title>Spring sowing</title><link>/posts/spring-sowing.html</link></item>
  </channel>
</rss>
