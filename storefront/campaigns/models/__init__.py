from storefront.campaigns.models.adverts import (
    AdvertClick,
    AdvertSchedule,
    AdvertStats,
    Campaign,
    Creative,
    Slot,
)
from storefront.campaigns.models.analytics import DailyStats, Experiment, StatsCursor, TrialStats
from storefront.campaigns.models.limits import Reservation
from storefront.campaigns.models.mail import Delivery, Mailing, OutboxMail
from storefront.campaigns.models.promotions import PromotionList, Quota, RevenuePlan

__all__ = [
    "AdvertClick",
    "AdvertSchedule",
    "AdvertStats",
    "Campaign",
    "Creative",
    "DailyStats",
    "Delivery",
    "Experiment",
    "Mailing",
    "OutboxMail",
    "PromotionList",
    "Quota",
    "Reservation",
    "RevenuePlan",
    "Slot",
    "StatsCursor",
    "TrialStats",
]
