from recommender.engines.base import Engine
from recommender.engines.horting.engine import Horting
from recommender.engines.peers.content_peers import ContentPeers
from recommender.engines.peers.product_peers import ProductPeers

REPORT_ENGINES: list[type[Engine]] = [Horting, ProductPeers, ContentPeers]
