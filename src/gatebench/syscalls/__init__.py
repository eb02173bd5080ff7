"""Traces and confines a command by intercepting its system calls. It needs Linux.

This package runs in processes of its own: a supervisor for each command, and a holder for each overlay. It
imports only a few quick modules of the standard library, so that those start in no time.
"""
