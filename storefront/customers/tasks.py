from storefront.customers.consent import send_confirmation
from storefront.customers.models import Customer
from storefront.jobs.models import Job
from storefront.jobs.registry import handler


@handler("confirm-address", "urgent")
def confirm_address(job: Job, customer: int) -> None:
    """A mail that the server refuses fails the attempt, so it is tried again."""
    if asking := Customer.objects.filter(pk=customer).exclude(consent_requested_at=None).first():
        send_confirmation(asking)
