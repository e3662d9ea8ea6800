import pytest
from django.test import Client
from django.urls import reverse

from tests.api.calls import plain_store


class Staff:
    """Uses the admin as a person does: a form is sent back as it came, with some changes."""

    def __init__(self, user):
        self.client = Client()
        self.client.force_login(user)

    def url(self, model, page, *pk):
        return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=pk)

    def listed(self, model, **query):
        return list(self.client.get(self.url(model, "changelist"), query).context["cl"].result_list)

    def add(self, model, **fields):
        return self._submit(self.url(model, "add"), fields)

    def change(self, row, **fields):
        return self._submit(self.url(type(row), "change", row.pk), fields)

    def delete(self, row):
        return self.client.post(self.url(type(row), "delete", row.pk), {"post": "yes"})

    def act(self, action, rows, query="", **more):
        chosen = {"action": action, "_selected_action": [row.pk for row in rows], "post": "yes"}
        return self.client.post(self.url(type(rows[0]), "changelist") + query, chosen | more)

    def _submit(self, url, fields):
        """Returns the errors by field, and keeps the response."""
        page = self.client.get(url).context
        forms = [page["adminform"].form]
        for inline in page["inline_admin_formsets"]:
            forms += [inline.formset.management_form, *inline.formset.forms]
        sent = {}
        for field in (field for form in forms for field in form):
            value, widget = field.value(), field.field.widget
            if hasattr(widget, "decompress"):
                parts = enumerate(widget.decompress(value))
                sent |= {f"{field.html_name}_{at}": part or "" for at, part in parts}
            elif value is not None and value is not False:
                sent[field.html_name] = value
        self.response = self.client.post(url, sent | fields)
        context = self.response.context
        return context["adminform"].form.errors if context and "adminform" in context else {}


@pytest.fixture
def staff(admin_user):
    return Staff(admin_user)


@pytest.fixture
def store(db):
    return plain_store()
