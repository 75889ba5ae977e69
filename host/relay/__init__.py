"""Relays: programs that stand between a person's screen and their agent, and let peers ask.

The files here hold all that does not depend on a wire format. Each subpackage speaks one.
"""
