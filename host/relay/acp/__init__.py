"""The relay for the Agent Client Protocol, version 1: editor <-> peerturn <-> agent."""
