"""Changes a small header in each way that matters, and checks which changes count as breaks."""

import argparse
import tempfile
from pathlib import Path

from growth import breaks
from headers import Facts, Headers

HEADER = """
#include <stddef.h>
#define WEIR_LIMIT 8
typedef enum { WEIR_RED, WEIR_GREEN } weir_colour;
typedef struct { size_t size; const char *name; int count; } weir_options;
typedef struct { int kind; union { long number; } as; int reserved[2]; } weir_value;
typedef void (*weir_callback)(void *data);
int weir_run(const weir_options *options, int times);
"""

# The text to replace, its replacement, and the start of the complaint that it must draw, if any.
CHANGES = [
    ("int count;", "int count; size_t more;", None),
    ("WEIR_GREEN }", "WEIR_GREEN, WEIR_BLUE }", None),
    ("long number;", "long number; double real;", None),
    ("int reserved[2];", "int flags; int reserved[1];", None),
    ("int times);", "int repeats); void weir_stop(void);", None),
    ("int count;", "int count; int in_padding;", "field weir_options.in_padding (4 bytes at 20"),
    ("size_t size;", "size_t size; size_t early;", "field weir_options.name was `8 bytes at 8"),
    ("int count;", "float count;", "field weir_options.count was"),
    ("int reserved[2];", "int reserved[2]; long more;", "struct weir_value was `24 bytes"),
    ("int kind;", "int kind; int in_padding;", "field weir_value.in_padding"),
    (
        "kind; union { long number; } as; int reserved[2];",
        "kind, reserved; union { long number; } as; long more;",
        "field weir_value.reserved (4 bytes at 4",
    ),
    ("WEIR_RED,", "WEIR_RED, WEIR_AMBER,", "constant WEIR_GREEN was `1 in weir_colour`"),
    ("int times", "long times", "function weir_run was"),
    ("weir_run", "weir_start", "function weir_run is gone"),
    ("void *data", "void *data, int status", "typedef weir_callback was"),
    ("WEIR_LIMIT 8", "WEIR_LIMIT 9", "macro WEIR_LIMIT was `8`"),
]


def facts_of(text: str, clang: str) -> Facts:
    with tempfile.TemporaryDirectory() as root:
        folder = Path(root, "core/include/weir")
        folder.mkdir(parents=True)
        (folder / "sample.h").write_text(text)
        return Headers(Path(root), clang).facts()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", required=True)
    clang = parser.parse_args().clang
    old = facts_of(HEADER, clang)
    for before, after, expected in CHANGES:
        new = facts_of(HEADER.replace(before, after), clang)
        found = list(breaks(old, new))
        assert new != old, f"`{after}` went unnoticed"
        if expected:
            assert any(line.startswith(expected) for line in found), f"`{after}` drew {found}"
        else:
            assert not found, f"`{after}` drew {found}"


if __name__ == "__main__":
    main()
