"""Proof that a gate can fail: controls, faults and mutants.

`prove` runs a gate's controls, `mutate` tries its mutants, and `judgement` says what the results amount to.
"""
