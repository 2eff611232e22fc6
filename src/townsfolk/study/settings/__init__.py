"""study.toml: whatever cannot be inferred from the tables."""

from townsfolk.study.settings.settings import FORMAT, Settings, check_format

__all__ = ["FORMAT", "Settings", "check_format"]
