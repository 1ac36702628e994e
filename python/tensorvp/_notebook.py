"""What differs in a notebook."""

import html
import sys


def is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def embedded(page: str) -> str:
    """The sandbox lets the page's scripts draw, and keeps them and its styles from the notebook."""
    return (
        '<iframe sandbox="allow-scripts" title="tensorvp" '
        'style="width: 100%; height: 720px; border: 0; resize: vertical" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )
