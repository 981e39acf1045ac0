"""Static SVG charts that need no script and print well."""
