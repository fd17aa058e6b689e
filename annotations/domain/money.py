"""Amounts are whole cents everywhere, and decimals only where people read or type them."""

from decimal import Decimal


def cents(amount: Decimal | str) -> int:
    return int(Decimal(amount) * 100)


def amount(in_cents: int) -> Decimal:
    return Decimal(in_cents).scaleb(-2)


def money(in_cents: int, currency: str) -> str:
    return f"{amount(in_cents):,} {currency}"
