"""Clients that follow a script, for what random requests would seldom or never come to."""
