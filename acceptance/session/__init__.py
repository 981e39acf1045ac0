"""Everything that speaks to pytest once a contract is named."""
