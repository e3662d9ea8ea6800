"""Tells postage, fees and adjustments from goods, by their English names."""

import re

# A line is a charge if its name holds one of CHARGES and otherwise only CHARGE_DETAILS, so
# "Next Day Carriage" is one and "French Carriage Lantern" is not.
CHARGES = frozenset(
    """adjust adjustment adjustments carriage charge charges commission coupon delivery deposit
    discount fee fees freight gratuity handling manual misc miscellaneous p&p porto postage refund
    rounding sample samples shipping surcharge tax tip tips vat versand versandkosten""".split()
)
CHARGE_DETAILS = frozenset(
    """additional admin amazon and bad bag bank card cash cod code cost costs courier credit day
    debt dhl domestic dotcom dpd ebay economy entry eu express extra fedex first flat for free
    ground home international item local loyalty next of off on order overnight packaging packing
    payment paypal post price priority processing promo protection rate restocking return sales
    same saturday service staff standard to total tracked transaction uk ups us usps""".split()
)


def is_charge(code: str, name: str) -> bool:
    """Postage, a fee or an adjustment. A name may also repeat its code, as in "CRUK Commission"."""
    words = set(re.findall(r"[^\W\d_]+(?:&p)?", name.casefold()))
    details = CHARGE_DETAILS | {code.casefold()}
    voucher = re.search(r"(?i)\bgift ?(voucher|certificate)s?\b(?! *[a-z])", name)
    return bool(
        voucher or words == {"custom", "amount"} or (words & CHARGES and words <= CHARGES | details)
    )
