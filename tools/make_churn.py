"""Writes examples/churn.csv: the customers of an invented broadband provider, and whether they left.

Usage: python tools/make_churn.py > examples/churn.csv

Only `random.random` is used, whose sequence Python keeps the same from release to release.
"""

import csv
import math
import random
import sys
from statistics import NormalDist

CUSTOMERS = 600
SEED = 2014
PLAN_PRICES = {"basic": 24.0, "plus": 42.0, "fibre": 68.0}
CONTRACT_RISKS = {"monthly": 0.9, "one-year": -0.6, "two-year": -1.8}


def pick(rng: random.Random, shares: dict[str, float]) -> str:
    draw = rng.random()
    for name, share in shares.items():
        draw -= share
        if draw < 0:
            return name
    return list(shares)[-1]


def normal(rng: random.Random, mean: float, deviation: float) -> float:
    return NormalDist(mean, deviation).inv_cdf(rng.random())


def customer(rng: random.Random) -> dict[str, str]:
    plan = pick(rng, {"basic": 0.35, "plus": 0.4, "fibre": 0.25})
    contract = pick(rng, {"monthly": 0.55, "one-year": 0.25, "two-year": 0.2})
    payment = pick(rng, {"card": 0.45, "direct-debit": 0.35, "invoice": 0.2})
    tenure = min(96, 1 + int(-math.log(1 - rng.random()) * (18 if contract == "monthly" else 34)))
    charge = PLAN_PRICES[plan] * normal(rng, 1, 0.12)
    usage = math.exp(normal(rng, 3.6 + PLAN_PRICES[plan] / 50, 0.6))
    calls = sum(rng.random() < 0.2 for _ in range(8))
    satisfaction = min(5, max(1, round(normal(rng, 4.3 - 0.45 * calls, 0.9))))

    risk = CONTRACT_RISKS[contract] - 0.035 * tenure + 0.02 * charge - 0.7 * satisfaction + 0.4
    risk += 1.8 * (calls >= 4) + 0.7 * (payment == "invoice")
    risk += 1.5 * (plan == "fibre" and usage < 100)  # paying for speed that they do not use

    return {
        "age": "" if rng.random() < 0.02 else str(min(88, max(18, round(normal(rng, 44, 14))))),
        "region": pick(rng, {"north": 0.3, "south": 0.3, "east": 0.25, "west": 0.15}),
        "plan": plan,
        "contract": contract,
        "payment": "" if rng.random() < 0.01 else payment,
        "paperless": pick(rng, {"yes": 0.6, "no": 0.4}),
        "tenure_months": str(tenure),
        "monthly_charge": f"{charge:.2f}",
        "usage_gb": f"{usage:.1f}",
        "support_calls": str(calls),
        "satisfaction": "" if rng.random() < 0.06 else str(satisfaction),
        "churn": "yes" if rng.random() < 1 / (1 + math.exp(-1.4 * risk)) else "no",
    }


def main() -> None:
    rng = random.Random(SEED)
    customers = [customer(rng) for _ in range(CUSTOMERS)]
    writer = csv.DictWriter(sys.stdout, list(customers[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(customers)


if __name__ == "__main__":
    main()
