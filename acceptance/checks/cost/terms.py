from acceptance.tables import Count, Positive, Table


class CostTerms(Table):
    max_usd_per_question: Positive = 0.25
    """A cap on the mean, with each document's first, cold read included."""
    concurrency: Count = 1
    """How many questions are asked at once. With hourly billing, set it to the load that you will run."""
