Sow: February to April
Spacing: 20 cm
Harvest: June to August
