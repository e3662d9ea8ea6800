"""`{{ name|engine_title }}` and `{{ name|engine_use }}`."""

from django import template

from storefront.console.engine_names import engine_name, engine_title

register = template.Library()
register.filter("engine_title", engine_title)
register.filter("engine_use", lambda engine: engine_name(engine).use)
