"""Product search: matching a text, staff's synonyms, and the searches that found nothing."""
