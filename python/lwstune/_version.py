"""The package's version. In a checkout, VERSION is a link to the one at the top."""

from pathlib import Path

__version__ = Path(__file__).with_name("VERSION").read_text(encoding="utf-8").strip()
