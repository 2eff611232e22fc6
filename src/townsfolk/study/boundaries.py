"""The outlines of zones, from GeoJSON."""

import json
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from townsfolk.errors import InputError
from townsfolk.solve.arrays import Floats

MAX_BYTES = 300 * 1024**2

Ring = Floats  # A row of x and y for each corner.


def read_boundaries(path: Path, codes: Collection[str]) -> dict[str, list[Ring]]:
    """The rings of each zone that has any. A point inside an odd number of them is inside the zone.

    A feature's code is its `id` or one of its properties: whichever matches the most zones.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the limit is 300 MiB. Use the publisher's generalized boundaries.")
        features = json.loads(path.read_bytes())["features"]
        labels = [_labels(feature) for feature in features]
        wanted = set(codes)
        matches = Counter(
            name for name, _ in dict.fromkeys(p for found in labels for p in found.items() if p[1] in wanted)
        )
        if not matches:
            example = f", such as {min(wanted)!r}" if wanted else ""
            raise InputError(f"{path}: no property holds the zones' codes{example}. Add one that does.")
        key = matches.most_common(1)[0][0]
        outlines: dict[str, list[Ring]] = {}
        for feature, found in zip(features, labels, strict=True):
            if found.get(key) in wanted and (rings := _rings(feature["geometry"])):
                outlines.setdefault(found[key], []).extend(rings)
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error.strerror}). Check the path.") from error
    except json.JSONDecodeError as error:
        cause = f"{path}, line {error.lineno}: this is not a GeoJSON file ({error.msg})"
        raise InputError(f"{cause}. Export it again.") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{path}: this is not a GeoJSON FeatureCollection with numbers for coordinates"
        raise InputError(f"{cause}. Export it as one.") from error
    if not outlines:
        raise InputError(f"{path}: the zones have no polygons. Use their boundaries, not their centers.")
    return outlines


def _labels(feature: dict[str, Any]) -> dict[str, str]:
    values = {"": feature.get("id"), **(feature.get("properties") or {})}
    # Some exporters write a whole-number code as 101.0.
    return {
        k: f"{v:.0f}" if isinstance(v, float) and v.is_integer() else normalize("NFC", str(v).strip())
        for k, v in values.items()
    }


def _rings(geometry: dict[str, Any] | None) -> list[Ring]:
    match geometry:
        case {"type": "Polygon", "coordinates": rings}:
            found = [np.array(ring, dtype=np.float64)[:, :2] for ring in rings if len(ring) >= 3]
            if not all(np.isfinite(ring).all() for ring in found):
                raise ValueError("A coordinate is not a number.")
            return found
        case {"type": "MultiPolygon", "coordinates": polygons}:
            return [ring for rings in polygons for ring in _rings({"type": "Polygon", "coordinates": rings})]
        case {"type": "GeometryCollection", "geometries": parts}:
            return [ring for part in parts for ring in _rings(part)]
    return []
