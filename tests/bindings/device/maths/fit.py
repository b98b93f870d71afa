"""Derives the polynomial coefficients and the bits of 2/pi in math_bodies.h, and prints them."""

import math
import struct
from collections.abc import Callable

Curve = Callable[[float], float]
POINTS = 200


def dot(a: list[float], b: list[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def least_squares(columns: list[list[float]], target: list[float]) -> list[float]:
    """By modified Gram-Schmidt: takes the first column out of the rest, and recurses."""
    if not columns:
        return []
    first, others = columns[0], [*columns[1:], target]
    shares = [dot(first, other) / dot(first, first) for other in others]
    rest = [[y - s * x for x, y in zip(first, o, strict=True)] for s, o in zip(shares, others, strict=True)]
    tail = least_squares(rest[:-1], rest[-1])
    return [shares[-1] - dot(shares[:-1], tail), *tail]


def minimax(columns: list[list[float]], target: list[float]) -> list[float]:
    """By Lawson's method: least squares, with ever more weight where the error is largest."""
    weights = [1.0] * POINTS
    for _ in range(40):
        *scaled, goal = ([w * x for w, x in zip(weights, c, strict=True)] for c in [*columns, target])
        solution = least_squares(scaled, goal)
        errors = [abs(dot(solution, [c[i] for c in columns]) - target[i]) for i in range(POINTS)]
        worst = max(errors)
        weights = [w * math.sqrt(e / worst + 1e-6) for w, e in zip(weights, errors, strict=True)]
    return solution


def fit(name: str, low: float, high: float, powers: range, curve: Curve, unit: Curve) -> None:
    """Minimises |polynomial - curve| / unit. Later coefficients make up for the rounding of earlier ones."""
    xs = [low + (high - low) * (1 - math.cos(math.pi * (i + 0.5) / POINTS)) / 2 for i in range(POINTS)]
    columns = [[x**power / unit(x) for x in xs] for power in powers]
    target = [curve(x) / unit(x) for x in xs]
    found = []
    for i, column in enumerate(columns):
        (rounded,) = struct.unpack("f", struct.pack("f", minimax(columns[i:], target)[0]))
        target = [t - rounded * c for t, c in zip(target, column, strict=True)]
        found.append(f"{rounded:.9g}f")
    print(f"{name}: {' '.join(found)} (error {max(map(abs, target)):.1e})")


def two_over_pi(bits: int) -> int:
    """By Machin's formula, in fixed point."""
    one = 1 << (bits + 32)

    def arccot(n: int) -> int:
        return sum(one // (k * pow(n, k)) * (2 - k % 4) for k in range(1, bits, 2))

    return (one << (bits + 1)) // (16 * arccot(5) - 4 * arccot(239))


def main() -> None:
    fit("exp", -0.3467, 0.3467, range(2, 7), lambda x: math.expm1(x) - x, math.exp)
    fit("log", -0.293, 0.4143, range(2, 11), lambda x: math.log1p(x) - x, math.log1p)
    fit("sin", 0, math.pi / 4, range(3, 9, 2), lambda x: math.sin(x) - x, math.sin)
    fit("cos", 0, math.pi / 4, range(2, 10, 2), lambda x: math.cos(x) - 1, math.cos)
    fit("tanh", 0, 0.625, range(3, 13, 2), lambda x: math.tanh(x) - x, math.tanh)
    fit("erf", 0, 1, range(1, 15, 2), lambda x: math.erf(x) - x, math.erf)
    fit("erfc", 0, 3, range(7), lambda x: math.log(math.erfc(x + 1)), lambda x: 1 / math.erfc(x + 1))
    digits = f"{two_over_pi(256 - 26):064x}"
    print("2/pi:", *(f"0x{digits[i : i + 16]}" for i in range(0, 64, 16)))


if __name__ == "__main__":
    main()
