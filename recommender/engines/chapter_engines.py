from recommender.engines.base import Engine
from recommender.engines.content_profile.engine import ContentProfile
from recommender.engines.demographic.engine import Demographic
from recommender.engines.item_knn import ItemKnn
from recommender.engines.rules.engine import Rules
from recommender.engines.user_knn.engine import UserKnn

CHAPTER_ENGINES: list[type[Engine]] = [Demographic, UserKnn, ItemKnn, Rules, ContentProfile]
