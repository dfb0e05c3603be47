"""Lists as people type them, in any script."""

import re

# Unicode's commas and semicolons, and the marks that Tibetan and Burmese use for one.
_SEPARATORS = re.compile(
    "[,;\n\t"
    "\u037e\u055d\u060c\u061b\u07f8\u0f0d\u104a\u1363\u1364\u1802\u1808\u204f\u2e32\u2e34\u2e35"
    "\u2e41\u2e49\u2e4c\u3001\ua4fe\ua60d\ua6f5\ua6f6\ufe10\ufe11\ufe14\ufe50\ufe51\ufe54\uff0c"
    "\uff1b\uff64\U0001144d\U0001145a\U00016e97\U0001da87\U0001da89]"
)


def list_items(text: str) -> list[str]:
    """Without blank items, and with each run of spaces made one."""
    items = (" ".join(item.split()) for item in _SEPARATORS.split(text))
    return [item for item in items if item]
