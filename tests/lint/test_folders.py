from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_folder_of_the_product_has_more_than_20_modules():
    modules = [path for name in ("hw", "unit", "engine") for path in (ROOT / name).rglob("*.py")]
    counts = Counter(path.parent.relative_to(ROOT) for path in modules)

    assert {folder: count for folder, count in counts.items() if count > 20} == {}
