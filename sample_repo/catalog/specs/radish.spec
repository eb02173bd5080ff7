Sow: March to August
Spacing: 3 cm
Harvest: April to September
