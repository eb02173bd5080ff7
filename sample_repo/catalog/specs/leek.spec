Sow: March to April
Spacing: 15 cm
Harvest: September to February
