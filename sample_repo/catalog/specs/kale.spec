Sow: April to June
Spacing: 45 cm
Harvest: October to March
