from decimal import Decimal

SYMBOLS = {"USD": "$", "GBP": "£", "EUR": "€", "JPY": "¥", "INR": "₹", "KRW": "₩"}
WITHOUT_CENTS = {"JPY", "KRW"}


def money(amount: Decimal | None, currency: str) -> str:
    """Formats an amount without rounding it, so 0.001 keeps its third decimal. None is blank."""
    if amount is None:
        return ""
    usual = 0 if currency in WITHOUT_CENTS else 2
    decimals = usual if amount == round(amount, usual) else 3
    return f"{SYMBOLS.get(currency, currency + ' ')}{amount:,.{decimals}f}"
