"""Backups: the file, making one, restoring one, and squaring a restored ledger with its marketplace."""
