"""Prints examples/prompts.csv: whether three invented language models answered invented prompts rightly.

Usage: python tools/make_prompts.py > examples/prompts.csv

Only `random.random` is used, whose sequence Python keeps the same from release to release.
"""

import itertools
import random
from dataclasses import dataclass

SEED = 2024
PRICES = {"small": 0.2, "coder": 1, "large": 5}


@dataclass(frozen=True)
class Topic:
    openings: str
    subjects: str
    chances: tuple[float, float, float]
    """Of a right answer, in the order of `PRICES`."""


TOPICS = [
    Topic(
        "Name the capital of;Name the currency of;Name a river in;Name a neighbour of;Describe the flag of;"
        "Name a dish from;Name a port in;Name the language of;Name a mountain in;Name a lake in",
        "Peru;Kenya;Japan;Norway;Canada;Egypt;India;Chile;Spain;Ghana;Poland;Turkey",
        (0.92, 0.7, 0.9),
    ),
    Topic(
        "Write Python for;Write Rust for;Write tests for;Debug my code for;Refactor my class for;"
        "Write C for;Speed up my code for;Write Java for;Add types to my code for;Write Go for",
        "a hash map;a JSON parser;a web server;a heap;a trie;a thread pool;a cache;a logger;a queue;"
        "a CSV reader;a linked list;a rate limiter",
        (0.35, 0.9, 0.84),
    ),
    Topic(
        "Prove;Generalise;Find a corollary of;Sketch a proof of;State and prove;Derive;Give a new proof of;"
        "Prove a converse of;Find the weakest form of;Prove a special case of",
        "Fermat's little theorem;the mean value theorem;Zorn's lemma;Bayes' rule;Euler's formula;"
        "the chain rule;Jensen's inequality;Cauchy's theorem;Wilson's theorem;Fatou's lemma;Rolle's theorem;"
        "Markov's inequality",
        (0.15, 0.35, 0.85),
    ),
]


def main() -> None:
    generator = random.Random(SEED)
    print("problem,algorithm,accuracy,price")
    for topic in TOPICS:
        for opening, subject in itertools.product(topic.openings.split(";"), topic.subjects.split(";")):
            for (model, price), chance in zip(PRICES.items(), topic.chances, strict=True):
                print(f"{opening} {subject},{model},{int(generator.random() < chance)},{price}")


if __name__ == "__main__":
    main()
