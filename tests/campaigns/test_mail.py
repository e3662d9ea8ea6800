"""Target mail: the audience, sending over real SMTP, and the outbox."""

import csv
import io
import re

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.test import Client

from storefront.campaigns.models import DailyStats, Delivery, Mailing, OutboxMail
from storefront.catalogue.models import Product, Store
from storefront.customers.models import Customer, Event
from storefront.customers.privacy import erase
from storefront.jobs.queue import enqueue, run_due
from storefront.serving.models.rules import Rule
from tests.campaigns.mailing import CONSENTING, jazz_mailing, send
from tests.campaigns.simulated import work
from tests.shop.shopping import Tab
from tests.stores import product


def audience(*arguments):
    output = io.StringIO()
    call_command("audience", "shop", *arguments, stdout=output)
    return list(csv.DictReader(io.StringIO(output.getvalue())))


def test_the_audience_covers_everyone_with_fans_first_and_owners_last(store):
    Customer.objects.create(store=store, external_id="=1+1", mail_consent=True)
    bought = Event.objects.filter(product__external_id="jazz-1")
    owners = set(bought.values_list("customer__external_id", flat=True))
    rows = audience("--product", "jazz-1")
    ranked = [row["customer_id"] for row in rows]
    assert list(rows[0]) == ["rank", "customer_id", "score", "email", "mail_consent"]
    assert len(set(ranked)) == 46 and set(ranked[-len(owners) :]) == owners
    assert all(int(each[1:]) % 3 == 0 for each in ranked[:4])
    assert [row["customer_id"] for row in rows if row["mail_consent"] == "true"] == ["'=1+1"]
    assert audience("--product", "jazz-1", "--top", "4") == rows[:4]


def test_a_product_newer_than_the_snapshot_has_an_audience(store):
    Product.objects.create(store=store, external_id="new", name="Fresh crime")
    for asked in (["--product", "new"], ["--keywords", "crimes"]):
        assert {int(row["customer_id"][1:]) % 3 for row in audience(*asked, "--top", "4")} == {2}


@pytest.mark.parametrize(
    "asked", [["--product", "zeppelin"], ["--keywords", "zeppelin"], ["--keywords=jazz", "--top=0"]]
)
def test_a_bad_audience_question_names_its_cause(plain_store, asked):
    with pytest.raises(CommandError, match=r"zeppelin|at least 1"):
        audience(*asked)


def test_without_the_engine_nobody_is_ranked_or_mailed_at_random(plain_store):
    Customer.objects.update(mail_consent=True)
    with pytest.raises(CommandError, match="ira rebuild shop"):
        audience("--product", "jazz-1")
    send(jazz_mailing(plain_store))
    assert not mail.outbox


def test_mail_reaches_a_real_server_for_those_who_consented_once_each(mailing, inbox):
    Customer.objects.create(
        store=mailing.store, external_id="twin", email="C0@example.com", mail_consent=True
    )
    send(mailing)
    Mailing.objects.update(state="sending")
    enqueue("mail", "shop", mailing=mailing.pk)  # the job is delivered again
    run_due()
    assert inbox.recipients == CONSENTING
    assert all("Jazz title" in each["Subject"] for each in inbox.mails)


def test_a_job_that_dies_halfway_sends_the_rest_and_repeats_none(mailing, inbox, clock):
    inbox.hang_up_on = 2
    inbox.replies["RCPT", CONSENTING[4]] = "550 No such user"
    send(mailing)
    assert len(inbox.mails) == 2
    clock.pass_(minutes=10)
    run_due()
    assert inbox.recipients == [*CONSENTING[:4], CONSENTING[5]]
    states = sorted(Delivery.objects.values_list("state", flat=True))
    assert states == ["refused", "sent", "sent", "sent", "sent", "unconfirmed"]


def test_what_changes_during_sending_is_honoured(mailing, inbox, clock):
    inbox.hang_up_on = 1
    send(mailing)
    leaver = Delivery.objects.filter(state="waiting").first().customer
    Customer.objects.filter(pk=leaver.pk).update(mail_consent=False)
    Product.objects.filter(external_id__regex=r"jazz-[0-2]$").update(active=False)
    Product.objects.filter(external_id="jazz-3").update(stock=0)
    product(mailing.store, "jazz-4").delete()
    block = Rule.objects.create(store=mailing.store, name="No", action="block", placement="mail")
    block.products.add(product(mailing.store, "jazz-5"))
    clock.pass_(minutes=10)
    run_due()
    assert len(inbox.mails) == 5 and leaver.email not in inbox.recipients
    for each in inbox.mails[1:]:
        offered = re.findall(r"\* Jazz title (\d+)", each.get_body("plain").get_content())
        assert offered and min(map(int, offered)) > 5


def test_the_frequency_cap_spans_mailings_even_deleted_ones(mailing, clock):
    send(mailing)
    mailing.delete()
    send(jazz_mailing(mailing.store))
    assert len(mail.outbox) == 6
    clock.pass_(days=8)
    send(jazz_mailing(mailing.store, size=2))
    assert len(mail.outbox) == 8


def test_one_click_unsubscribes_and_a_scanners_visit_does_not(mailing):
    send(mailing)
    sent, reader = mail.outbox[0], Client(enforce_csrf_checks=True)
    url, customer = sent.extra_headers["List-Unsubscribe"][1:-1], sent.customer
    assert url in sent.body and "<button" in reader.get(url).text
    assert Customer.objects.get(pk=customer.pk).mail_consent
    assert "unsubscribed" in reader.post(url, {"List-Unsubscribe": "One-Click"}).text
    customer.refresh_from_db()
    assert not customer.mail_consent and customer.unsubscribed_at


def test_an_odd_name_stays_text_in_headers_and_html(mailing, inbox):
    Product.objects.update(name="<script>x</script>\r\nBcc: spy@example.com {name}")
    send(mailing)
    received = inbox.mails[0]
    assert received["Subject"] == "<script>x</script> Bcc: spy@example.com {name}, picked for you"
    assert received["Bcc"] is None
    assert "<script>" not in received.get_body("html").get_content()
    assert re.fullmatch(r"<http://\S+/go/unsubscribe/\S+/>", received["List-Unsubscribe"].strip())
    assert "=?" not in dict(received.raw_items())["List-Unsubscribe"]


def test_the_outbox_hides_password_mail_and_forgets_the_erased(
    mailing, settings, merchandiser, admin_client
):
    settings.EMAIL_BACKEND = "storefront.campaigns.outbox.OutboxBackend"
    send(mailing)
    mail.send_mail("Your password", "secret-link", None, ["c0@example.com"])
    text = merchandiser.get("/console/shop/outbox/").text
    assert "picked for you" in text and "secret-link" not in text
    assert "secret-link" in admin_client.get("/console/shop/outbox/").text
    erase(Customer.objects.get(external_id="c0"))
    assert not OutboxMail.objects.filter(to="c0@example.com").exists()
    assert Delivery.objects.count() == 5
    assert "c0" not in [row["customer_id"] for row in audience("--keywords", "jazz")]


def first_link():
    return re.search(r"http://[^/]+(/go/mailed/\S+)", mail.outbox[0].body)[1]


def test_a_signed_out_order_from_a_mail_link_earns_the_mailing(mailing, client):
    send(mailing)
    client.get(first_link(), follow=True)  # a mail scanner comes first
    reader = Tab(mailing.store)
    chosen = reader.get(first_link(), follow=True).request["PATH_INFO"].split("/")[-2]
    reader.add(chosen)
    reader.order()
    work(mailing.store)
    earned = DailyStats.objects.filter(placement="mail", clicks__gt=0).get()
    assert (earned.clicks, earned.revenue) == (1, product(mailing.store, chosen).price)


def test_mail_has_prices_and_pictures_and_leads_to_the_products_own_url(mailing, client):
    Product.objects.update(price=5, url="https://example.com/p", image_url="https://example.com/i")
    send(mailing)
    html = mail.outbox[0].alternatives[0].content
    assert "$5.00" in html and "$5.00" in mail.outbox[0].body
    assert '<img src="https://example.com/i"' in html
    assert client.get(first_link()).url == "https://example.com/p"


def test_mail_never_leads_to_a_built_in_shop_that_is_off(mailing, client):
    Store.objects.update(shop_enabled=False)
    send(mailing)
    sent = mail.outbox[0]
    pages = (
        sent.alternatives[0].content + client.get(sent.extra_headers["List-Unsubscribe"][1:-1]).text
    )
    assert "Jazz title" in pages and not re.search("/shop/|/mailed/", pages + sent.body)


def test_a_test_mail_counts_for_nothing_and_unsubscribes_nobody(mailing, merchandiser):
    page = f"/console/shop/mail/{mailing.pk}/"
    for address, said in (("me@example.com", "A test for me@"), ("me", "a valid address")):
        form = {"customer": "c0", "address": address}
        assert said in merchandiser.post(f"{page}test/", form, follow=True).text
    (sent,) = mail.outbox
    assert sent.to == ["me@example.com"] and sent.subject.startswith("[Test] Jazz")
    Client().post(sent.extra_headers["List-Unsubscribe"][1:-1])
    work(mailing.store)
    assert not DailyStats.objects.exists()
    send(mailing)
    who_got_it = merchandiser.get(page).text.split("Who got it")[1]
    assert all(address in who_got_it for address in CONSENTING)
