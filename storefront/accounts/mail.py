from django.conf import settings


def can_mail(is_demo: bool) -> bool:
    """Whether a shopper can be sent a private link.

    Without a mail server it lands in the outbox, which superusers read. That suits a demo alone.
    """
    return bool(settings.EMAIL_URL) or is_demo
