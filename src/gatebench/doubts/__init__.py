"""Doubts: evidence that a pass means less than it seems. Start at `finder.DoubtFinder`.

A doubt that cries wolf is soon ignored, so each rule here would rather miss one than make one up.
"""
