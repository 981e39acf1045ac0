from acceptance.tables import Table


class EndpointTerms(Table):
    """Has no keys: the table's presence requires the topic."""
