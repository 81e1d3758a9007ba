"""The seeded columns that searches filter, sort and facet by. They are unrelated to the text."""

import random
from dataclasses import dataclass

from harness.corpus import SEED

PRICES = 1_000_000
CATEGORIES = 100
BRANDS = 5000


def category_name(rank: int) -> str:
    return f"category{rank}"


def zipf_ranks(chance: random.Random, values: int, rows: int) -> list[int]:
    weights = [1 / (rank + 1) for rank in range(values)]
    return chance.choices(range(values), weights, k=rows)


@dataclass(frozen=True)
class RowColumns:
    prices: list[int]
    # Each of these two is a rank, from 0 for the commonest value.
    categories: list[int]
    brands: list[int]

    def of_row(self, row: int) -> dict[str, object]:
        return {
            "price": self.prices[row],
            "category": category_name(self.categories[row]),
            "brand": f"brand{self.brands[row]}",
        }


def draw_columns(rows: int) -> RowColumns:
    chance = random.Random(f"{SEED} columns")
    return RowColumns(
        prices=chance.choices(range(PRICES), k=rows),
        categories=zipf_ranks(chance, CATEGORIES, rows),
        brands=zipf_ranks(chance, BRANDS, rows),
    )
