"""From a request to a list: context, candidates, rules, selection, reasons and impressions."""
