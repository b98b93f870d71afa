#!/usr/bin/env python3
"""Searches a few sentences by meaning, with all-MiniLM-L6-v2 behind weir-serve. See docs/embeddings.md."""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.error import HTTPError
from urllib.request import urlopen

import numpy
from tokenizers import Tokenizer

SENTENCES = [
    "To reset your password, follow the link on the sign-in page.",
    "Orders ship within two working days.",
    "You can return anything within 30 days for a full refund.",
    "We accept credit cards and bank transfers.",
    "Our shop in Leeds is open from nine to five, but not on Sundays.",
]


def embed(url: str, ids: list[int]) -> Any:
    """The mean of the tokens' vectors, scaled to a length of 1. The server does the padding and batching."""
    rows = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": [0] * len(ids)}
    inputs = [
        {"name": name, "datatype": "INT64", "shape": [1, len(ids)], "data": row} for name, row in rows.items()
    ]
    with urlopen(url, json.dumps({"inputs": inputs}).encode()) as reply:
        output = json.load(reply)["outputs"][0]
    mean = numpy.reshape(output["data"], output["shape"])[0].mean(axis=0)
    return mean / numpy.linalg.norm(mean)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query")
    parser.add_argument("--tokenizer", default="tokenizer.json")
    parser.add_argument(
        "--url", default="http://127.0.0.1:8000/v2/models/minilm/infer", help="by default %(default)s"
    )
    arguments = parser.parse_args()

    tokenizer = Tokenizer.from_file(arguments.tokenizer)
    tokenizer.truncation = tokenizer.padding = None
    compiled = tokenizer.compile()
    rows = [
        list(compiled.encode(text, add_special_tokens=True).ids) for text in [arguments.query, *SENTENCES]
    ]
    try:
        with ThreadPoolExecutor() as pool:
            query, *vectors = pool.map(lambda ids: embed(arguments.url, ids), rows)
    except HTTPError as error:
        sys.exit(f"{arguments.url}: {error.read().decode()}")
    except OSError as error:
        sys.exit(f"{arguments.url}: {error}")
    for cosine, sentence in sorted(zip(vectors @ query, SENTENCES, strict=True), reverse=True)[:3]:
        print(f"{cosine:5.2f}  {sentence}")


if __name__ == "__main__":
    main()
