"""Backups of the database. They hold no key: nothing in one can be read without the vault."""
