from storefront.campaigns.models.adverts import (
    AdvertClick,
    AdvertSchedule,
    AdvertTally,
    Campaign,
    Creative,
    Slot,
)
from storefront.campaigns.models.mail import Delivery, Mailing, OutboxMail
from storefront.campaigns.models.promotions import PromotionList, Quota, RevenuePlan
from storefront.campaigns.models.proof import Experiment, Tally, TallyMark

__all__ = [
    "AdvertClick",
    "AdvertSchedule",
    "AdvertTally",
    "Campaign",
    "Creative",
    "Delivery",
    "Experiment",
    "Mailing",
    "OutboxMail",
    "PromotionList",
    "Quota",
    "RevenuePlan",
    "Slot",
    "Tally",
    "TallyMark",
]
