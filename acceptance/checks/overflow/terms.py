from acceptance.tables import Table


class OverflowTerms(Table):
    """Has no keys: the table's presence requires the topic."""
