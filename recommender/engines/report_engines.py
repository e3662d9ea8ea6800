from recommender.engines.base import Engine

REPORT_ENGINES: list[type[Engine]] = []
