"""What a repository has excused (markers, blocks, baselines), and what is wrong with its suite."""
