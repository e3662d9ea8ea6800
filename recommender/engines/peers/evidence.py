"""What the two peer engines rest a suggestion on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dimension:
    product: int
    share: float  # of the cluster's customers, who chose it
    lift: float  # that share over the whole store's


@dataclass(frozen=True)
class Cluster:
    number: int
    size: int
    closeness: float  # to the asking customer within its dimensions, from 0 to 1
    dimensions: list[Dimension]  # the weightiest few


@dataclass(frozen=True)
class PastOrder:
    similarity: float
    shared: list[int]  # its products that are in the basket
    others: list[int]


@dataclass(frozen=True)
class ClusterEvidence:
    peers: int
    choosers: int  # the peers who chose the product
    clusters: list[Cluster]  # those that most of the peers come from
    basket: list[int]  # the query's, else the customer's latest purchases
    orders: list[PastOrder]  # the closest to `basket`, those that hold the product first
    measure: str  # of the orders' similarity


@dataclass(frozen=True)
class Node:
    size: int
    closeness: float  # to the asking customer's words, from 0 to 1
    words: list[str]  # those that set it apart from its sibling
    other_size: int  # the sibling: the branch not taken
    other_words: list[str]


@dataclass(frozen=True)
class BranchEvidence:
    peers: int
    choosers: int  # the peers who chose the product
    branch: list[Node]  # from the root to the leaf that most of the peers come from
    customer_words: list[str]
    product_words: list[str]  # the product's reduced description
