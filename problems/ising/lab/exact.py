"""Exact answers for each spin, under the names that a scan gives its observables.

Each function takes a temperature or an array of them, and returns values of the same shape.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from anneal.errors import InputError, real_number, whole_number
from anneal.kernels import Floats, available_kernels
from problems.ising.lab.lattice.interactions import Interactions
from problems.ising.lab.model import (
    LatticeIsing,
    count_sites,
    has_stencil,
    interactions_of,
    own_order_parameter,
    require_spins,
)
from problems.ising.model import (
    SpinModel,
    is_frustrated,
    is_staggered,
    ordered_state,
    spin_constant,
    stencil_of,
)
from problems.ising.terms import real_array

#: For J = 1. The cubic lattice's is numerical.
CRITICAL_TEMPERATURES = {
    "square": 2 / math.log(1 + math.sqrt(2)),
    "triangular": 4 / math.log(3),
    "honeycomb": 2 / math.log(2 + math.sqrt(3)),
    "kagome": 4 / math.log(3 + 2 * math.sqrt(3)),
    "cubic": 4.511523,
}
MOST_ENUMERATED = 24
#: Beyond this J/T, a ferromagnet is in its ground state to the last bit.
_FROZEN = 40.0

Values = dict[str, Any]


def enumeration(model: SpinModel, temperature: ArrayLike) -> Values:
    """Sum over every state of a model of up to `MOST_ENUMERATED` spins."""
    temperatures, size = _checked(temperature), count_sites(model)
    if size > MOST_ENUMERATED:
        raise InputError(f"enumeration takes at most {MOST_ENUMERATED} spins, not {size:,}")
    if len(available_kernels(model)) == 1:
        raise InputError(
            f"enumeration knows only the bonds and fields, and {type(model).__name__} has its own "
            "energy or moves; use anneal.exact"
        )
    require_spins(model)
    stencil, signs = stencil_of(model), ordered_state(model)
    # Each spin in turn doubles the table, with its field and its bonds to those before it.
    energies, totals, orders = np.full(1, spin_constant(model)), np.zeros(1), np.zeros(1)
    for site, kind in enumerate(stencil.kinds):
        local = np.full(len(energies), stencil.linear[kind])
        for entry in range(stencil.starts[kind], stencil.starts[kind + 1]):
            if (other := site + int(stencil.offsets[entry])) < site:
                by_spin = local.reshape(-1, 2, 2**other)
                by_spin += stencil.weights[entry] * np.array([[-1], [1]])
        energies = np.concatenate([energies - local, energies + local])
        totals = np.concatenate([totals - 1, totals + 1])
        orders = np.concatenate([orders - signs[site], orders + signs[site]])
    lowest, m, order = energies.min(), np.abs(totals) / size, np.abs(orders) / size
    excess = energies - lowest
    if own := own_order_parameter(model):
        bits = np.arange(size)
        order = np.abs([own(2 * (code >> bits & 1) - 1) for code in range(len(energies))])
    has_field = stencil.linear.any()
    responding = order if own else totals / size if has_field else m

    def at(t: float) -> Values:
        weights = np.exp(-excess / t)
        weights /= (total := weights.sum())
        mean = weights @ excess
        values = {
            "ln_z": (math.log(total) - lowest / t) / size,
            "energy": (lowest + mean) / size,
            "specific_heat": weights @ (excess - mean) ** 2 / t / t / size,
            "magnetization": weights @ m,
            "susceptibility": size * (weights @ (responding - weights @ responding) ** 2) / t,
        }
        if has_field:
            values["signed_magnetization"] = weights @ totals / size
        if is_staggered(model):
            values["staggered_magnetization"] = weights @ abs(orders) / size
        if own:
            values["order_parameter"] = weights @ order
        if (own or not is_frustrated(model)) and (square := weights @ order**2):
            values["binder"] = 1 - weights @ (order**2) ** 2 / (3 * square**2)
        return values

    rows = [at(t) for t in temperatures.flat]
    return {
        name: np.reshape([row.get(name, math.nan) for row in rows], temperatures.shape)[()]
        for name in rows[0]
    }


def ring(size: int, temperature: ArrayLike, coupling: float = 1.0) -> Values:
    """A periodic chain with no field, for which Z = (2 cosh K)^N (1 + tanh(K)^N) and K = J/T."""
    from scipy import special

    n, temperatures = whole_number("size", size, 2), _checked(temperature)
    k = real_number("coupling", coupling) / temperatures
    # On an odd antiferromagnetic ring the sums nearly cancel, so they are taken term by term:
    # a state has an even or an odd number of broken bonds, each of which costs 2|J|.
    broken = np.arange(n % 2 if coupling < 0 else 0, n + 1, 2)
    ways = special.gammaln(n + 1) - special.gammaln(broken + 1) - special.gammaln(n - broken + 1)
    logs = ways + np.multiply.outer(np.abs(k), n - 2 * broken)
    weights = special.softmax(logs, axis=-1)
    mean = weights @ broken
    variance = (weights * (broken - mean[..., None]) ** 2).sum(axis=-1)
    return {
        "ln_z": (math.log(2) + special.logsumexp(logs, axis=-1)) / n,
        "energy": abs(coupling) * (2 * mean / n - 1),
        "specific_heat": 4 * variance * k * k / n,
    }


def infinite_square(temperature: ArrayLike, coupling: float = 1.0) -> Values:
    """Onsager's energy and specific heat, and Yang's magnetisation, for a ferromagnet."""
    from scipy import special

    k = _reduced(temperature, coupling)
    sinh, tanh = np.sinh(2 * k), np.tanh(2 * k)
    complement = 2 * tanh**2 - 1
    # The floor keeps the logarithm finite at the critical point itself.
    first = special.ellipkm1(np.maximum(complement**2, 1e-300))
    second = special.ellipe(1 - complement**2)
    heat = 2 * first - 2 * second - (1 - complement) * (np.pi / 2 + complement * first)
    return {
        "energy": -coupling / tanh * (1 + 2 / np.pi * complement * first),
        "specific_heat": np.maximum(2 / np.pi * (k / tanh) ** 2 * heat, 0),
        "magnetization": (1 - np.maximum(sinh, 1) ** -4) ** 0.125,
    }


def square_torus(
    size: int | Sequence[int], temperature: ArrayLike, coupling: float | Sequence[float] = 1.0
) -> Values:
    """Kaufman's solution for a periodic square ferromagnet with no field.

    The size and the coupling may each be given by axis. With m layers along the axis of the
    stronger K = J/T, Z = ½ (2 sinh 2K)^(N/2) (Z₁ + Z₂ + Z₃ + Z₄), each a product of 2 cosh(mγ/2) or
    2 sinh(mγ/2) over the odd or the even modes. Derivatives are taken in closed form.
    """
    sides = [whole_number("size", side, 2) for side in _by_axis("size", size)]
    couplings = [_positive(each) for each in _by_axis("coupling", coupling)]
    (weak, width), (strong, length) = sorted(zip(couplings, sides, strict=True))
    k, ratio, sites = _reduced(temperature, weak), strong / weak, width * length
    coth, csch, log_sinh = _hyperbolic(2 * ratio * k)
    modes = _modes(width, ratio, k[..., None]) * length / 2
    # The zero mode changes sign at the critical point, so it can't go through a logarithm.
    zero = _zero_mode(ratio, k) * length / 2
    fading = np.exp(-2 * np.abs(zero[0]))
    even, odd = 1 + fading, np.sign(zero[0]) * (1 - fading)
    logs, slopes, bends, factors = [], [], [], []
    for sign, (f, g) in ((1, (even, odd)), (-1, (odd, even))):
        for x, dx, ddx in (modes[..., 0::2], modes[..., 1::2]):
            tilt = np.tanh(x) ** sign
            logs.append((x + np.log1p(sign * np.exp(-2 * x))).sum(axis=-1))
            slopes.append((tilt * dx).sum(axis=-1))
            bends.append(((1 - tilt**2) * dx**2 + tilt * ddx).sum(axis=-1))
        logs[-1] = logs[-1] + np.abs(zero[0])
        factors += [[1 + 0 * k, 0 * k, 0 * k], [f, g * zero[1], f * zero[1] ** 2 + g * zero[2]]]
    top, weights = np.max(logs, axis=0), np.exp(logs - np.max(logs, axis=0))
    f, df, ddf = np.moveaxis(np.array(factors), 1, 0) * weights
    total = f.sum(axis=0)
    slope = (f * slopes + df).sum(axis=0) / total
    apart = np.array(slopes) - slope
    bend = (f * (apart**2 + bends) + 2 * df * apart + ddf).sum(axis=0) / total
    return {
        "ln_z": (log_sinh / 2 + (top + np.log(total / 2)) / sites)
        + (1 + ratio) * (weak / _checked(temperature) - k),
        "energy": -weak * (ratio * coth + slope / sites),
        "specific_heat": np.maximum(k**2 * (bend / sites - 2 * (ratio * csch) ** 2), 0),
    }


def known(model: Any, temperature: ArrayLike) -> Values:
    """Return what is quickly known of a finite model, which may be nothing."""
    if not has_stencil(model) or type(model).energy is not SpinModel.energy:
        return {}
    if isinstance(model, LatticeIsing) and interactions_of(model).is_random:
        return {}  # A scan averages over it.
    most = 16 if isinstance(model, LatticeIsing) or own_order_parameter(model) else 20
    if count_sites(model) <= most:
        return enumeration(model, temperature)
    if _has_bonds_alone(model, "chain") and model.lattice.periodic and model.lattice.size <= 10_000:
        return ring(model.lattice.size, temperature, model.coupling)
    if _has_bonds_alone(model, "square") and model.lattice.periodic and not is_frustrated(model):
        return square_torus(model.lattice.sides, temperature, np.abs(model.coupling))
    return {}


def known_in_the_limit(model: Any, temperature: ArrayLike) -> Values:
    """Return the same for an infinite lattice. Its magnetisation is staggered if the bonds are."""
    if not _has_bonds_alone(model, "square") or is_frustrated(model):
        return {}
    strengths = np.unique(np.abs(model.coupling))
    return infinite_square(temperature, strengths[0]) if len(strengths) == 1 else {}


def _has_bonds_alone(model: Any, lattice: str) -> TypeGuard[LatticeIsing]:
    """Return whether the model's energy is that of the named lattice's bonds, none of them zero."""
    if not isinstance(model, LatticeIsing) or type(model).energy is not SpinModel.energy:
        return False
    is_plain = interactions_of(model) == Interactions(model.coupling, 0.0, None)
    return is_plain and model.lattice.name == lattice and bool(np.all(model.coupling))


def _hyperbolic(x: Floats) -> tuple[Floats, Floats, Floats]:
    """Return coth x, csch x and ln(2 sinh x), however large x is."""
    rest = -np.expm1(-2 * x)
    return 1 / np.tanh(x), 2 * np.exp(-x) / rest, x + np.log(rest)


def _zero_mode(ratio: float, k: Floats) -> Floats:
    """Return γ₀ and its first two derivatives by k. The two values of K are k and ratio × k."""
    coth, csch, _ = _hyperbolic(2 * ratio * k)
    gamma = 2 * k + np.log(np.tanh(ratio * k))
    return np.array([gamma, 2 + 2 * ratio * csch, -4 * ratio**2 * coth * csch])


def _modes(width: int, ratio: float, k: Floats) -> Floats:
    """Return the same for the modes from 1 to 2 × width − 1.

    For the angle θ, cosh γ = cosh γ₀ + (1 − cos θ) sinh(2k) / sinh(2 ratio k).
    """
    zero, zero_slope, zero_bend = _zero_mode(ratio, k)
    (coth, csch, _), (strong_coth, strong_csch, _) = _hyperbolic(2 * k), _hyperbolic(2 * ratio * k)
    wave = 2 * np.sin(np.pi * np.arange(1, 2 * width) / (2 * width)) ** 2 * strong_csch / csch
    growth = 2 * (coth - ratio * strong_coth)
    rise = np.sinh(zero) * zero_slope + wave * growth
    bend = np.cosh(zero) * zero_slope**2 + np.sinh(zero) * zero_bend
    bend = bend + wave * (growth**2 - 4 * csch**2 + 4 * (ratio * strong_csch) ** 2)
    gamma = 2 * np.arcsinh(np.sqrt(np.sinh(zero / 2) ** 2 + wave / 2))
    slope = rise / np.sinh(gamma)
    return np.array([gamma, slope, (bend - np.cosh(gamma) * slope**2) / np.sinh(gamma)])


def _by_axis(name: str, given: Any) -> list[Any]:
    values = list(given) if isinstance(given, tuple | list) or np.ndim(given) else [given] * 2
    if len(values) != 2:
        raise InputError(f"{name} must be one number, or one for each of 2 axes, not {given!r:.60}")
    return values


def _positive(coupling: float) -> float:
    if real_number("coupling", coupling) <= 0:
        raise InputError(f"this solution is for a coupling above zero, not {coupling:g}")
    return float(coupling)


def _reduced(temperature: ArrayLike, coupling: float) -> Floats:
    return np.minimum(_positive(coupling) / _checked(temperature), _FROZEN)


def _checked(temperature: ArrayLike) -> Floats:
    temperatures = real_array("temperature", temperature)
    if not temperatures.size or temperatures.min() <= 0:
        raise InputError(f"a temperature must be above zero, not {temperature!r:.60}")
    return temperatures
