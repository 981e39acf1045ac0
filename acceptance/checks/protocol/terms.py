from acceptance.tables import Table


class ProtocolTerms(Table):
    """Has no keys: the table's presence requires the topic."""
