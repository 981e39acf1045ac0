from acceptance.tables import Table


class ToolsTerms(Table):
    """Has no keys: the table's presence requires the topic."""
