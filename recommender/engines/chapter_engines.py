from recommender.engines.base import Engine

CHAPTER_ENGINES: list[type[Engine]] = []
