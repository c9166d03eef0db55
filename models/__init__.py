"""The trained files that ship with the package, listed in manifest.json."""
