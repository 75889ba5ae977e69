"""The tables, and the rules that choose among their moves."""
