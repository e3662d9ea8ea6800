from decimal import Decimal

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€", "JPY": "¥", "INR": "₹", "KRW": "₩"}
WITHOUT_CENTS = {"JPY", "KRW"}


def money(amount: Decimal | None, currency: str) -> str:
    """Blank for an unknown amount. Never rounds: a price of 0.001 keeps its third decimal."""
    if amount is None:
        return ""
    usual = 0 if currency in WITHOUT_CENTS else 2
    decimals = usual if amount == round(amount, usual) else 3
    return f"{SYMBOLS.get(currency, currency + ' ')}{amount:,.{decimals}f}"
