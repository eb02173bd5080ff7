Sow: October to December
Spacing: 15 cm
Harvest: June to July
